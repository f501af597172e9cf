import { basename } from 'node:path';
import { assertDefined, ModelwrightError } from '../../../common/errors.js';
import { listSome } from '../../../common/text.js';
import { readExport } from '../../../genexus/format/files.js';
import { connectionOf } from '../../../genexus/live/connection.js';
import { LiveStore } from '../../../genexus/live/live-store.js';
import type { GxObject } from '../../../genexus/model/gx-object.js';
import { KnowledgeBase } from '../../../genexus/model/knowledge-base.js';
import { contentBySection, requireSection } from '../../../genexus/model/sections.js';
import { unifiedDiff } from '../../../workspace/diff.js';
import { leadingThatFit, textThatFits } from '../../reply-size.js';
import type { GxContext } from './context.js';
import { identityOf, type ObjectArgs, readObject } from './replies.js';

const HISTORY_SIZE = 10;

export async function history(
  { name, type, limit = HISTORY_SIZE }: ObjectArgs & { limit?: number },
  { store }: GxContext,
): Promise<object> {
  const object = (await store.read()).require(name, type);
  const all = await store.versions(object);
  const versions = leadingThatFit(all.slice(0, limit));
  return { ...identityOf(object), versions, count: versions.length, total: all.length };
}

/** Compares an object's versions in two KBs. `textsOnly` leaves out what a live KB does not show. */
function differences(
  object: GxObject,
  kbs: readonly [KnowledgeBase, KnowledgeBase],
  section: string | undefined,
  textsOnly = false,
): object {
  const [before, after] = kbs.map((kb) => {
    const form = kb.counterpartOf(object);
    return form && contentBySection(kb, form, { textsOnly });
  });
  const names = section ? [requireSection(object, section).name] : [...((after ?? before)?.keys() ?? [])];
  const hunks = names
    .map((name) => [name, unifiedDiff(before?.get(name) ?? '', after?.get(name) ?? '')] as const)
    .filter(([, text]) => text);
  const count = (sign: string): number =>
    hunks.flatMap(([, text]) => text.split('\n')).filter((line) => line.startsWith(sign)).length;
  const whole = hunks.map(([name, text]) => `--- ${name}\n+++ ${name}\n${text}`).join('\n');
  const diff = textThatFits(whole, 0);
  return {
    identical: hunks.length === 0,
    diff,
    linesAdded: count('+'),
    linesRemoved: count('-'),
    truncated: diff.length < whole.length || undefined,
  };
}

export async function diff(
  args: ObjectArgs & { section?: string; versionA?: number; versionB?: number },
  { store }: GxContext,
): Promise<object> {
  const object = (await store.read()).require(args.name, args.type);
  const ids = (await store.versions(object)).map(({ versionId }) => versionId);
  const { versionB = assertDefined(ids[0], 'a version'), versionA = ids.find((id) => id < versionB) ?? versionB } =
    args;
  const unknown = [versionA, versionB].find((id) => !ids.includes(id));
  if (unknown !== undefined)
    throw new ModelwrightError(
      'NOT_FOUND',
      `${object.label} has no version ${unknown}. It has ${listSome(ids.map(String))}.`,
    );
  const kbs = [await store.readVersion(object, versionA), await store.readVersion(object, versionB)] as const;
  return { ...identityOf(object), versionA, versionB, ...differences(object, kbs, args.section) };
}

export async function compare(
  args: ObjectArgs & { targetDb: string; section?: string },
  context: GxContext,
): Promise<object> {
  const { store, settings } = context;
  const { targetDb, section } = args;
  const { kb, object } = await readObject(store, args);
  const isFile = /\.(xpz|xml)$/i.test(targetDb);
  const other = isFile
    ? new KnowledgeBase((await readExport(await context.resolvePath(targetDb))).objects)
    : await new LiveStore(connectionOf({ ...settings, kbDatabase: targetDb })).read((outline) =>
        [outline.counterpartOf(object) ?? []].flat(),
      );
  const targetKb = isFile ? basename(targetDb) : targetDb;
  if (!other.counterpartOf(object)) throw new ModelwrightError('NOT_FOUND', `${targetKb} has no ${object.label}.`);
  const sourceKb = store instanceof LiveStore ? store.connection.database : store.source;
  return {
    ...identityOf(object),
    sourceKb,
    targetKb,
    ...differences(object, [kb, other], section, !isFile || store.source === 'live'),
  };
}
