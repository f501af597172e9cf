import type { ApplyOptions, DocumentsOutcome } from '../../authoring/index.js';
import { assertDefined } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { authorOf, type Caller } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { readChange } from '../../workspace/changes.js';
import { differencesBetween, revisionsOf } from '../../workspace/history.js';
import type { ChangeResult } from '../../workspace/write-path.js';
import { EditPlan } from '../edit/edit-plan.js';
import { type ExportSelection, type Package, packageOf } from '../format/select.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { documentIdOf, knowledgeBaseOf, writesOf } from './documents.js';
import type { EditPlanner, KbWriteOptions, KbWriteResult, Store, Version } from './store.js';

export class WorkspaceStore implements Store {
  readonly source = 'workspace';

  constructor(
    readonly runtime: Runtime,
    readonly caller: Caller,
  ) {}

  read(): Promise<KnowledgeBase> {
    return this.runtime.read(this.caller, ({ schema }) => knowledgeBaseOf(schema.documents));
  }

  async edit<Result>(
    planner: EditPlanner<Result>,
    options: ApplyOptions = {},
  ): Promise<ChangeResult<DocumentsOutcome> & Pick<KbWriteResult<Result>, 'result' | 'plan'>> {
    let planned: Pick<KbWriteResult<Result>, 'result' | 'plan'> | undefined;
    const outcome = await this.runtime.edit(this.caller, options, ({ schema: { documents } }) => {
      const plan = new EditPlan(knowledgeBaseOf(documents), this.caller.name);
      planned = { plan, result: planner(plan) };
      return writesOf(documents, plan);
    });
    return { ...outcome, ...assertDefined(planned, 'a plan') };
  }

  async write<Result>(planner: EditPlanner<Result>, { message }: KbWriteOptions): Promise<KbWriteResult<Result>> {
    const { result, plan, change, documents } = await this.edit(planner, { message });
    const { name, userId: expectedUserId = name } = authorOf(this.caller);
    const stored =
      change === null ? undefined : await this.runtime.read(this.caller, ({ tx }) => readChange(tx, change));
    const userId = stored ? (stored.userId ?? stored.author) : expectedUserId;
    return { result, plan, kb: knowledgeBaseOf(documents), change, userId, expectedUserId, userName: name };
  }

  versions(object: GxObject): Promise<Version[]> {
    return this.runtime.read(this.caller, async ({ tx, schema }) => {
      const id = documentIdOf(schema.documents, object);
      const versions: Version[] = [];
      for (const revision of (await revisionsOf(tx, id)).filter(({ removed }) => !removed)) {
        const { change, madeAt, author, userId = author, message, summary } = await readChange(tx, revision.change);
        versions.push({
          versionId: change,
          userId,
          userName: author,
          timestamp: madeAt,
          description: message ?? listSome(summary, 2),
        });
      }
      return versions.reverse();
    });
  }

  readVersion(_object: GxObject, versionId: number): Promise<KnowledgeBase> {
    return this.runtime.read(this.caller, async ({ tx, schema }) => {
      const undone = (await differencesBetween(tx, versionId, schema.version)).flatMap(({ before, after }) => {
        const document = before ?? after;
        return document ? { document, removed: !before } : [];
      });
      return knowledgeBaseOf(schema.documents.with(undone));
    });
  }

  async export(select: (kb: KnowledgeBase) => ExportSelection): Promise<Package> {
    const kb = await this.read();
    return packageOf(kb, select(kb));
  }
}
