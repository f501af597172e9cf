import { assertDefined } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { EditPlan } from '../edit/edit-plan.js';
import { assemble } from '../format/assemble.js';
import type { ExportSelection, Package } from '../format/select.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import type { EditPlanner, KbWriteOptions, KbWriteResult, ObjectsToLoad, Store, Version } from '../store/store.js';
import { Catalog, overlaid } from './catalog.js';
import { missedChanges } from './compare.js';
import type { KbConnection } from './connection.js';
import { TASKS } from './msbuild.js';
import { failure, lastLines } from './program.js';
import { selectUsers, selectVersions } from './queries.js';
import { WatchedGeneXus } from './watched.js';

const BUILD_ERROR = /\berror\b[^:]{0,20}:/i;
const MOST_BUILD_ERRORS = 50;

/** Runs are queued, because two at once would each see the other's revisions. */
let lastRun: Promise<unknown> = Promise.resolve();

/**
 * Runs the plan against objects that GeneXus has exported. A first pass on what SQL gives finds which those must be.
 */
async function planOnExports<Result>(
  genexus: WatchedGeneXus,
  planner: EditPlanner<Result>,
  { needed, readsAll }: KbWriteOptions,
): Promise<{ plan: EditPlan; result: Result }> {
  const { catalog, identity } = genexus;
  let kb = readsAll ? await catalog.withContents(catalog.outline.objects) : catalog.outline;
  const exported = new Set<string>();
  for (let lacking = needed?.(kb) ?? []; ; ) {
    if (lacking.length > 0) {
      const { objects, envelope } = await genexus.export(lacking);
      for (const { id } of objects) exported.add(id);
      kb = overlaid(kb, objects, [...kb.envelopes, envelope]);
    }
    const plan = new EditPlan(kb, identity.windowsUser ?? '');
    const result = planner(plan);
    lacking = [...plan.written.keys()].flatMap((id) => (exported.has(id) ? [] : (kb.get(id) ?? [])));
    if (lacking.length === 0) return { plan, result };
  }
}

/** Imports and deletes, then verifies the result with a new export. Returns the KB as that export shows it. */
async function carryOut(genexus: WatchedGeneXus, plan: EditPlan): Promise<KnowledgeBase> {
  const written = [...plan.written.values()];
  // An import replaces an object of the same name by itself.
  const removed = [...plan.removed.values()].filter((object) => !plan.after.counterpartOf(object));
  if (written.length + removed.length === 0) return plan.before;
  if (written.length > 0) await genexus.import(assemble(written, plan.after.envelopes, false), written);
  if (removed.length > 0) await genexus.delete(removed);
  const { outline } = await Catalog.read(genexus.connection);
  const there = written.flatMap((object) => outline.counterpartOf(object) ?? []);
  const again = there.length > 0 ? (await genexus.export(there)).objects : [];
  const untouched = plan.before.objects.filter(({ id }) => outline.get(id) && !plan.written.has(id));
  const now = overlaid(outline, [...untouched, ...again], plan.before.envelopes);
  const missed = [
    ...missedChanges(plan, now),
    ...removed.filter(({ id }) => outline.get(id)).map(({ label }) => `${label} is still there`),
  ];
  if (missed.length === 0 && (genexus.authors.size > 0 || written.length === 0)) return now;
  const isUnchanged = genexus.authors.size === 0;
  throw failure(
    `GeneXus reported success, but ${isUnchanged ? 'did nothing' : 'the KB is not as intended'}: ${listSome(missed) || 'it made no revision'}.`,
    `It skips an object that uses something missing or has an error. ${isUnchanged ? 'The KB is unchanged.' : 'The rest of the write is in the KB.'}`,
  );
}

/** A KB of an installed GeneXus. Reads are SQL; whatever needs GeneXus goes through its MSBuild tasks. */
export class LiveStore implements Store {
  readonly source = 'live';

  constructor(readonly connection: KbConnection) {}

  #withGeneXus<T>(work: (genexus: WatchedGeneXus) => Promise<T>): Promise<T> {
    const run = lastRun.then(async () => work(await WatchedGeneXus.start(this.connection)));
    lastRun = run.catch(() => undefined);
    return run;
  }

  async read(needed?: ObjectsToLoad): Promise<KnowledgeBase> {
    const catalog = await Catalog.read(this.connection);
    return needed ? catalog.withContents(needed(catalog.outline)) : catalog.outline;
  }

  write<Result>(planner: EditPlanner<Result>, options: KbWriteOptions): Promise<KbWriteResult<Result>> {
    return this.#withGeneXus(async (genexus) => {
      const { plan, result } = await planOnExports(genexus, planner, options);
      const kb = await carryOut(genexus, plan);
      const { kbUserId: expectedUserId = null, windowsUser: userName = '' } = genexus.identity;
      // A deletion may leave no revision. The author is then taken to be the account that ran it.
      const [userId = expectedUserId] = genexus.authors;
      return { result, plan, kb, change: null, userId, expectedUserId, userName };
    });
  }

  async versions(object: GxObject): Promise<Version[]> {
    const row = (await Catalog.read(this.connection)).rowOf(object);
    const names = new Map((await selectUsers(this.connection)).map(({ id, name }) => [id as number | null, name]));
    return (row ? await selectVersions(this.connection, row) : []).map(
      ({ versionId, userId, timestamp, description }) => ({
        versionId,
        userId,
        userName: names.get(userId) ?? null,
        timestamp,
        description: description ?? '',
      }),
    );
  }

  async readVersion(object: GxObject, versionId: number): Promise<KnowledgeBase> {
    return (await Catalog.read(this.connection)).withVersion(object, versionId);
  }

  export(select: (kb: KnowledgeBase) => ExportSelection): Promise<Package> {
    return this.#withGeneXus(async (genexus) => {
      const chosen = select(genexus.catalog.outline);
      const { objects, envelope } = await genexus.export(
        assertDefined(typeof chosen === 'string' ? undefined : chosen, 'named objects'),
      );
      return { xml: assemble(objects, [envelope], false), objects, warnings: [] };
    });
  }

  build(): Promise<{ success: boolean; output: string; errors: string[] }> {
    return this.#withGeneXus(async (genexus) => {
      const { isOk, output } = await genexus.run('build', TASKS.build());
      const errors = [...new Set(output.split('\n').filter((line) => BUILD_ERROR.test(line)))].slice(
        0,
        MOST_BUILD_ERRORS,
      );
      return { success: isOk, output: lastLines(output), errors: errors.map(lastLines) };
    });
  }
}
