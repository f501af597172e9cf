import { join } from 'node:path';
import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { withTempFolder } from '../../common/files.js';
import { listSome, plural } from '../../common/text.js';
import type { ExportFile } from '../format/export-file.js';
import { readExport, writeExport } from '../format/files.js';
import type { GxObject } from '../model/gx-object.js';
import { Catalog } from './catalog.js';
import { type KbConnection, requireFolder } from './connection.js';
import { importedItems, runTasks, TASKS } from './msbuild.js';
import { failure, lastLines, type ProgramResult } from './program.js';
import { HOW_TO_PROVE, requireProof, revokeProof } from './proof.js';
import { type CountRow, type EntityKey, keyOf, selectComponents } from './queries.js';
import { type KbUser, readKbUser, totalOf, watchRevisions } from './revisions.js';

/** An import may save an object again, once the objects that it refers to exist. */
const MOST_REVISIONS_EACH = 3;
/** GeneXus derives tables and indexes from these types, and saves them at the same time. */
const SHAPE_TABLES = new Set(['Transaction', 'Attribute', 'SubtypeGroup']);
const PHYSICAL = /^(Table|Index)/;

/** Runs GeneXus on a live KB. It counts revisions before and after every run, and stops at an unintended one. */
export class WatchedGeneXus {
  /** The authors of the revisions that the runs have added. */
  readonly authors = new Set<number | null>();

  private constructor(
    readonly connection: KbConnection,
    readonly identity: KbUser,
    readonly catalog: Catalog,
    private readonly gained: () => Promise<CountRow[]>,
  ) {}

  static async start(connection: KbConnection): Promise<WatchedGeneXus> {
    requireFolder(connection);
    requireProof(connection);
    const identity = await readKbUser(connection);
    if (identity.kbUserId === undefined) {
      throw new ModelwrightError(
        'FORBIDDEN',
        `The KB has no user ${identity.windowsUser ?? 'for this account'}, so a revision's author could not be checked.`,
        {
          hint: 'Open the KB once in GeneXus under this Windows account.',
        },
      );
    }
    return new WatchedGeneXus(connection, identity, await Catalog.read(connection), await watchRevisions(connection));
  }

  /** The objects with their parts, and the parts' own components. */
  async #entitiesOf(objects: readonly GxObject[], now: Catalog): Promise<Set<string>> {
    const found = new Set<string>();
    let next: EntityKey[] = objects.flatMap((object) =>
      [this.catalog, now].flatMap((catalog) => catalog.rowOf(catalog.outline.counterpartOf(object) ?? object) ?? []),
    );
    while (next.length > 0) {
      for (const entity of next) found.add(keyOf(entity));
      next = (await selectComponents(this.connection, next)).filter((entity) => !found.has(keyOf(entity)));
    }
    return found;
  }

  async #faultOf(added: readonly CountRow[], intended: readonly GxObject[]): Promise<string | undefined> {
    const { kbUserId, windowsUser, userNames } = this.identity;
    const foreign = added.filter(({ userId }) => userId !== kbUserId);
    if (foreign.length > 0) {
      const authors = [...groupBy(foreign, ({ userId }) => userId).keys()].map(
        (id) => `${userNames.get(id) ?? 'an unknown user'} (UserId ${id})`,
      );
      return `${plural(totalOf(foreign), 'revision')} by a foreign author: ${listSome(authors)}, not ${windowsUser} (UserId ${kbUserId})`;
    }
    if (added.length === 0) return undefined;
    const now = await Catalog.read(this.connection);
    const meant = await this.#entitiesOf(intended, now);
    const reshapes = intended.some(({ type }) => SHAPE_TABLES.has(type));
    const isMeant = (row: CountRow): boolean =>
      meant.has(keyOf(row)) || (reshapes && PHYSICAL.test(now.typeNameOf(row)));
    const stray = added.filter((row) => !isMeant(row) || row.revisions > MOST_REVISIONS_EACH);
    if (stray.length === 0) return undefined;
    return `${plural(totalOf(stray), 'revision')} that we did not intend, of ${listSome(
      stray.map((row) => now.describe(row)),
      10,
    )}`;
  }

  /** Runs MSBuild tasks. Only `intended` objects may get revisions, which is checked even if MSBuild fails. */
  async run(step: string, tasks: readonly string[], intended: readonly GxObject[] = []): Promise<ProgramResult> {
    const result = await runTasks(this.connection, tasks);
    const added = await this.gained();
    for (const { userId } of added) this.authors.add(userId);
    const fault = await this.#faultOf(added, intended);
    if (!fault) return result;
    revokeProof(this.connection);
    throw new ModelwrightError('UNEXPECTED_REVISIONS', `During the ${step}, the KB gained ${fault}.`, {
      hint: `They are in the KB: look at its history before anyone commits. Live writes are off again. ${HOW_TO_PROVE}`,
    });
  }

  async #succeed(step: string, tasks: readonly string[], intended?: readonly GxObject[]): Promise<string> {
    const { isOk, output } = await this.run(step, tasks, intended);
    if (!isOk) throw failure(`The ${step} failed: ${lastLines(output)}`);
    return output;
  }

  export(objects: readonly GxObject[]): Promise<ExportFile> {
    return withTempFolder(async (folder) => {
      const path = join(folder, 'export.xpz');
      await this.#succeed('export', TASKS.export(path, objects));
      const file = await readExport(path);
      const ids = new Set(file.objects.map(({ id }) => id));
      const missing = objects.filter(({ id }) => !ids.has(id));
      if (missing.length > 0)
        throw failure(`GeneXus left ${listSome(missing.map(({ label }) => label))} out of its export.`);
      return file;
    });
  }

  import(xml: string, objects: readonly GxObject[]): Promise<void> {
    return withTempFolder(async (folder) => {
      const path = join(folder, 'import.xpz');
      await writeExport(path, xml);
      const preview = await this.#succeed('preview', TASKS.import(path, { isPreview: true }));
      if (importedItems(preview).length === 0)
        throw failure('The preview shows that GeneXus would import nothing. The KB is unchanged.');
      await this.#succeed('import', TASKS.import(path, { isPreview: false }), objects);
    });
  }

  async delete(objects: readonly GxObject[]): Promise<void> {
    await this.#succeed('deletion', TASKS.delete(objects), objects);
  }
}
