import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../common/collections.js';
import { isObject, listSome, sameName, shorten } from '../../common/text.js';
import { bareName } from '../../mdl/model/elements.js';
import { Problem } from '../../mdl/problems.js';
import { Part, valueAt } from '../part.js';
import { DOMAIN_MODEL, documentKey, moduleName, type UnitName } from '../project.js';
import { NoAnswer } from '../studio/connection.js';
import { type Depth, readDocument, readPaths } from '../studio/read-document.js';
import type { Studio } from '../studio/studio.js';
import { STAGES, type StudioChange, type StudioEdit, type Task, type Update } from './task.js';

/** A call that timed out has often been carried out anyway, so we pause and read the document before trying again. */
const AFTER_TIMEOUT = { pauseMs: 2000, tries: 3 };
/** How often a batch is planned again because other writers moved its elements. */
const MOVES = 20;

type PendingEdit<Kind extends StudioEdit = StudioEdit> = Kind & { readonly change: StudioChange };

const problemWith = ({ at, change }: PendingEdit, message: string): Problem =>
  new Problem('unsupported', at ?? change.at, message);

const isUpdate = (edit: PendingEdit): edit is PendingEdit<Update> => edit.kind === 'update';

/** Adds and removals go in separate calls. Removals run innermost first and last first, so that no index shifts. */
function nextBatch(edits: readonly PendingEdit[]): PendingEdit[] {
  const removals = edits
    .filter(isUpdate)
    .flatMap((edit) => (edit.operation.type === 'remove' ? { edit, index: edit.operation.index } : []));
  if (removals.length === 0) return [...edits];
  return removals.sort((a, b) => b.edit.path.length - a.edit.path.length || b.index - a.index).map(({ edit }) => edit);
}

/** Lists the lists whose positions the updates depend on. */
function listsUnder(updates: readonly Update[], { type }: UnitName): string[] {
  const lists = updates.flatMap(({ path, operation }) => [
    ...Array.from(path.matchAll(/\/\d+/g), ({ index }) => path.slice(0, index)),
    ...(operation.type === 'set' ? [] : [path]),
  ]);
  return [...new Set([...(type === DOMAIN_MODEL ? ['/entities'] : []), ...lists])];
}

function isSameList(held: unknown, now: unknown): boolean {
  const [a, b] = [held, now].map((list) => new Part({ list }).parts('list'));
  const agree = (one: Part, other: Part | undefined): boolean =>
    ['$Type', '$QualifiedName', 'name'].every(
      (key) => !one.has(key) || !other?.has(key) || one.text(key) === other.text(key),
    );
  return a?.length === b?.length && (a ?? []).every((one, index) => agree(one, b?.[index]));
}

function typesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(typesIn);
  return isObject(value)
    ? [...(typeof value.$Type === 'string' ? [value.$Type] : []), ...Object.values(value).flatMap(typesIn)]
    : [];
}

const namesIn = (part: Part | undefined): string[] =>
  part ? [part.text('$QualifiedName'), ...part.children().flatMap(namesIn)] : [];

/** Carries out tasks: it reads the document, sends what is missing, and repeats until nothing is. */
export class StudioWriter {
  /** The changes for which something has been sent. */
  readonly begun = new Set<StudioChange>();
  readonly #studio: Studio;
  readonly #tasks: readonly Task[];
  readonly #documents: Map<string, Part | undefined>;

  /** `documents` are as they were just read, by `documentKey`. */
  constructor(studio: Studio, tasks: readonly Task[], documents: ReadonlyMap<string, Part>) {
    this.#studio = studio;
    this.#tasks = tasks.toSorted(
      (a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage) || (a.rank ?? 0) - (b.rank ?? 0),
    );
    this.#documents = new Map(documents);
  }

  live(document: UnitName): Part | undefined {
    return this.#documents.get(documentKey(document));
  }

  /** The changes that Studio Pro did not have in full when it was last read. */
  pending(): Set<StudioChange> {
    return new Set(this.#tasks.filter((task) => this.#pendingEdits([task]).length > 0).map(({ change }) => change));
  }

  /** Throws a `Problem` for what Studio Pro refuses or does not keep. */
  async run(): Promise<void> {
    const groups = groupBy(
      this.#tasks,
      ({ stage, rank = 0, change }) => `${stage} ${rank} ${documentKey(change.document)}`,
    );
    for (const tasks of groups.values()) if (tasks[0]) await this.#settle(tasks[0].change.document, tasks);
  }

  #pendingEdits(tasks: readonly Task[]): PendingEdit[] {
    return tasks.flatMap(({ change, next }) => next(this.live(change.document)).map((edit) => ({ ...edit, change })));
  }

  async #reread(document: UnitName): Promise<void> {
    const key = documentKey(document);
    const wanted = this.#tasks
      .filter(({ change }) => documentKey(change.document) === key)
      .flatMap(({ entities = [] }) => entities);
    const depth: Depth = (path, { name }) =>
      !/^\/entities\/\d+$/.test(path) || wanted.some((one) => sameName(one, name));
    this.#documents.set(key, await readDocument(this.#studio, document, depth));
  }

  async #settle(document: UnitName, tasks: readonly Task[]): Promise<void> {
    const accepted = new Set<string>();
    let [moves, timeouts] = [0, 0];
    let lost: string[] = [];
    for (let batch = nextBatch(this.#pendingEdits(tasks)); batch[0]; batch = nextBatch(this.#pendingEdits(tasks))) {
      const unkept = batch.find(({ kind, what }) => kind === 'stuck' || accepted.has(what));
      if (unkept) throw this.#notKept(unkept, lost);
      if (!(await this.#isCurrent(document, batch))) {
        if (++moves > MOVES) throw problemWith(batch[0], `Someone else keeps changing ${document.name} in Studio Pro.`);
        await this.#reread(document);
        continue;
      }
      const names = namesIn(this.live(document));
      const reply = await this.#send(document, batch[0], batch).catch((error: unknown) => {
        if (error instanceof NoAnswer && ++timeouts <= AFTER_TIMEOUT.tries)
          return sleep(AFTER_TIMEOUT.pauseMs, undefined);
        throw error;
      });
      // A batch that failed may have been carried out in part.
      await this.#reread(document);
      if (reply === undefined || (batch[0].kind === 'delete' && !this.live(document))) continue;
      if (!/^SUCCESS|^(?!ERROR|.*(fail|unsuccess)).*success/i.test(reply)) throw this.#refused(batch[0], batch, reply);
      for (const { what } of batch) accepted.add(what);
      const left = new Set(namesIn(this.live(document)));
      lost = names.filter((name) => !left.has(name) && !batch.some(({ what }) => what.includes(name)));
    }
  }

  /** Another writer may have moved or added something since the document was read. */
  async #isCurrent(document: UnitName, batch: readonly PendingEdit[]): Promise<boolean> {
    if (batch.some(({ kind }) => kind === 'create')) {
      const found = await this.#studio.find(moduleName(document.name), document.type);
      return !found?.some(({ name }) => sameName(name, document.name));
    }
    if (batch.some(({ kind }) => kind === 'page'))
      return isDeepStrictEqual(await readDocument(this.#studio, document), this.live(document));
    const updates = batch.filter(isUpdate);
    const lists = updates.length > 0 ? listsUnder(updates, document) : [];
    const now = await readPaths(this.#studio, document, lists);
    return (
      typeof now !== 'string' &&
      lists.every((path) => isSameList(valueAt(this.live(document)?.json, path), now.get(path)))
    );
  }

  async #send(document: UnitName, first: PendingEdit, batch: readonly PendingEdit[]): Promise<string> {
    const studio = this.#studio;
    const { type: documentType, name } = document;
    const module = moduleName(name);
    for (const { change } of batch) this.begun.add(change);
    if (first.kind === 'module') return studio.createModule(module);
    if (first.kind === 'page') {
      const page = { moduleName: module, pageName: bareName(name) };
      return studio.has('pg_patch_page')
        ? studio.call(
            'pg_patch_page',
            { ...page, patches: [{ op: 'replace', path: '', value: first.content }] },
            module,
          )
        : studio.call('pg_write_page', { ...page, content: first.content }, module);
    }
    if (first.kind === 'delete') {
      const documents = [{ documentType, moduleName: module, documentName: bareName(name) }];
      return studio.call('ped_delete_document', { documents });
    }
    if (first.kind === 'create') {
      await studio.fetchSchemas([documentType]);
      const created = {
        documentType,
        moduleName: module,
        documentName: bareName(name),
        documentContent: first.content,
        folderPath: first.folder,
      };
      return studio.call('ped_create_document', { documents: [created] }, module);
    }
    const updates = batch.filter(isUpdate);
    const ids = await readPaths(
      studio,
      document,
      updates.flatMap(({ idOf }) => (idOf ? `${idOf}/$ID` : [])),
    );
    if (typeof ids === 'string') return ids;
    const operations = updates.flatMap(({ path, operation, idOf, replaces }) => [
      ...(replaces === undefined ? [] : [{ path, operation: { type: 'remove', index: replaces } }]),
      { path, operation: idOf ? { ...operation, value: ids.get(`${idOf}/$ID`) } : operation },
    ]);
    await studio.fetchSchemas(
      operations.flatMap(({ operation }) => ('value' in operation ? typesIn(operation.value).slice(0, 1) : [])),
    );
    return studio.call('ped_update_document', { documentType, documentName: name || undefined, operations }, module);
  }

  /**
   * Makes the error for a refused batch. From 11.14 the reply numbers the failed operations; before, it may name a
   * path.
   */
  #refused(first: PendingEdit, batch: readonly PendingEdit[], reply: string): Problem {
    const named = batch.filter(isUpdate).filter(({ path }) => reply.includes(path));
    const culprit = batch[Number(/'\[(\d+)\]/.exec(reply)?.[1] ?? -1)] ?? (named.length === 1 ? named[0] : undefined);
    const what = culprit?.what ?? listSome([...new Set(batch.map((edit) => edit.what))], 3);
    return problemWith(culprit ?? first, `Studio Pro refused ${what}: ${shorten(reply.replace(/\s+/g, ' '), 1000)}`);
  }

  #notKept(edit: PendingEdit, lost: readonly string[]): Problem {
    const what = `${edit.what}${edit.detail ? ` (at ${edit.detail})` : ''}`;
    if (edit.kind === 'stuck')
      return problemWith(
        edit,
        `Studio Pro does not have ${what} as the script says, and that cannot be changed from here.`,
      );
    const harm =
      lost.length > 0
        ? ` Someone else changed the document at that moment, and ${listSome(lost)} went missing: check that in Studio Pro before saving.`
        : '';
    return problemWith(edit, `Studio Pro reported success but did not keep ${what}.${harm}`);
  }
}
