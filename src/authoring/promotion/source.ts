import { existsSync } from 'node:fs';
import { assetsNamedIn } from '../../common/assets.js';
import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { localOwner, SchemaCache } from '../../core/index.js';
import { startSession } from '../../records/index.js';
import { inCurrentFormat } from '../../storage/format.js';
import { connect } from '../../storage/open.js';
import { SCHEDULE_PAUSE } from '../../storage/schedule-pauses.js';
import { displayName, pathOf } from '../../storage/target.js';
import type { Transaction } from '../../storage/transaction.js';
import { readAsset } from '../../workspace/assets.js';
import { type Lineage, readLineage } from '../../workspace/lineage.js';
import { readNotes } from '../../workspace/notes.js';
import { readSecretVersions } from '../../workspace/secrets.js';
import { readStages, type Stage, type StageOrigin } from '../../workspace/stages.js';
import type { Parts } from '../parts.js';
import { UPGRADE_STEPS } from '../upgrade/steps.js';
import { type MigratedValues, migratedValues } from './migrated-values.js';
import { idsByName } from './reused-names.js';
import { readStamps, type StampedChange } from './stamps.js';

/** A change to replay. Where the clone has had a promotion itself, each change that that brought is one. */
export interface SourceChange extends Omit<StageOrigin, 'ids'> {
  /** Its number on the clone. */
  readonly change: number;
  readonly stages: readonly Stage[];
}

/** What a promotion needs of the clone. */
export interface SourceHistory {
  readonly name: string;
  readonly changes: readonly SourceChange[];
  readonly assets: ReadonlyMap<string, Uint8Array>;
  /** The names of the secrets that were set there, by the change that set them. */
  readonly secrets: readonly { readonly name: string; readonly change: number }[];
  readonly migrated: readonly MigratedValues[];
  /** The texts that its documents have, and have had in those changes. */
  readonly texts: ReadonlySet<string>;
  /** What its qualified names stand for. */
  readonly idsByName: ReadonlyMap<string, string>;
  /** Why scheduled events are paused there, by their ids. */
  readonly pauses: ReadonlyMap<string, string>;
}

/** What the source is compared with. */
export interface Destination {
  readonly lineage: Lineage;
  readonly stamps: ReadonlySet<string>;
}

function whyNoClone(
  here: Destination,
  { id, origins }: Lineage,
  changes: readonly StampedChange[],
): string | undefined {
  const { lineage, stamps } = here;
  if (origins.includes(lineage.id)) return undefined;
  if (lineage.origins.includes(id)) return 'this workspace is a clone of it';
  const shared = changes.filter(({ stamp }) => stamps.has(stamp)).length;
  if (id === lineage.id) return shared === changes.length ? 'it is this workspace, or a backup of it' : undefined;
  if (origins.some((origin) => lineage.origins.includes(origin))) return 'both are clones of another';
  return shared > 0 ? undefined : 'their histories have no change in common';
}

function splitByOrigin({ change, stamp, reverts }: StampedChange, stages: readonly Stage[]): SourceChange[] {
  return [...groupBy(stages, ({ origin }) => origin?.stamps[0]).values()].map((own) => {
    const origin = own[0]?.origin;
    return {
      change,
      stamps: [...(origin?.stamps ?? []), stamp],
      reverts: origin ? origin.reverts : reverts,
      stages: own,
    };
  });
}

async function readHistory(tx: Transaction, name: string, here: Destination, until: number): Promise<SourceHistory> {
  const all = await readStamps(tx);
  const reason = whyNoClone(here, await readLineage(tx), all);
  if (reason) {
    throw new ModelwrightError('INVALID_ARGUMENT', `${name} is no clone of this workspace: ${reason}.`, {
      hint: 'Run this on the workspace that is to get the changes, and name its clone. "export" and "import" carry a model between any two.',
    });
  }
  const own = all.filter(({ stamp, change }) => !here.stamps.has(stamp) && change <= until);
  const changes: SourceChange[] = [];
  for (const one of own) changes.push(...splitByOrigin(one, await readStages(tx, one.change)));
  const documents = changes.flatMap(({ stages }) => stages).flatMap(({ differences }) => differences);
  const assets = new Map<string, Uint8Array>();
  for (const asset of new Set(documents.flatMap(({ after }) => (after ? assetsNamedIn(after) : [])))) {
    const bytes = await readAsset(tx, asset);
    if (bytes) assets.set(asset, bytes);
  }
  const secrets = (await readSecretVersions(tx)).map(({ name, change }) => ({ name, change }));
  const session = startSession(tx, await new SchemaCache().within(tx), localOwner());
  const migrated = own[0] ? await migratedValues(session, own[0].change - 1) : [];
  const versions = [...session.schema.documents.all(), ...documents.flatMap(({ before }) => before ?? [])];
  const notes = await readNotes(tx, SCHEDULE_PAUSE);
  const pauses = new Map([...notes].map(([note, reason]) => [note.slice(SCHEDULE_PAUSE.length), reason]));
  const texts = new Set(versions.map(({ text }) => text));
  return { name, changes, assets, secrets, migrated, texts, idsByName: idsByName(session.schema.domain), pauses };
}

/** Reads the changes that the clone has made, up to `until`, and leaves the clone as it is. */
export async function readSource(
  parts: Parts,
  target: string,
  here: Destination,
  until = Infinity,
): Promise<SourceHistory> {
  const name = displayName(target);
  const missing = new ModelwrightError('NOT_FOUND', `There is no workspace at ${name}.`);
  if (pathOf(target) !== undefined && !existsSync(target)) throw missing;
  const database = await connect(target);
  try {
    const steps = UPGRADE_STEPS.map((step) => (tx: Transaction) => step(tx, parts));
    const history = await inCurrentFormat(database, steps, (tx) => readHistory(tx, name, here, until));
    if (!history) throw missing;
    return history;
  } finally {
    await database.close();
  }
}
