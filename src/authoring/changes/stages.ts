import { isDeepStrictEqual } from 'node:util';
import { ModelwrightError } from '../../common/errors.js';
import { runInTurns } from '../../common/turns.js';
import { type Caller, localOwner, type Schema, withEditsInSteps } from '../../core/index.js';
import { syncDemoUsers } from '../../identity/index.js';
import { domainOf } from '../../mdl/model/domain.js';
import type { Model } from '../../mdl/model/model.js';
import { type ElementChange, planChanges } from '../../mdl/plan/plan.js';
import { nameRoleRecords, parkRoleRecords, type Session, startSession } from '../../records/index.js';
import { preferIndexes } from '../../storage/planner.js';
import type { Edit } from '../../workspace/documents.js';
import type { Difference } from '../../workspace/history.js';
import type { Library } from '../../workspace/library.js';
import { type Stage, type StageOrigin, type StoredStep, storeStages } from '../../workspace/stages.js';
import { migrate } from '../migration/migrate.js';
import type { ChangeSession } from './model-writer.js';
import { fillSystemRecords } from './system-records.js';

/** What the work of a stage did to records. */
export interface StepOutcome {
  readonly step?: StoredStep;
  readonly summary: readonly string[];
  readonly values: readonly string[];
  readonly risks: readonly string[];
}

/** A state of the documents that a change goes through, and what it does to records there. */
export interface PlannedStage {
  /** Absent if they stay as they are. */
  readonly documents?: Library;
  /** Set if the stage reverts a change: its number, and the slots to bring back, where it has parked several for one element. */
  readonly reverted?: { readonly change: number; readonly slots: readonly number[] };
  readonly origin?: StageOrigin;
  /** What an error calls the stage. */
  readonly title?: string;
  work?(session: ChangeSession): Promise<StepOutcome>;
}

export function differencesOfLibraries(before: Library, after: Library): Difference[] {
  const ids = new Set([...before.ids(), ...after.ids()]);
  return [...ids]
    .map((id) => ({ before: before.get(id), after: after.get(id) }))
    .filter((pair) => pair.before !== pair.after && !isDeepStrictEqual(pair.before, pair.after));
}

export const editsOf = (differences: readonly Difference[]): Edit[] =>
  differences.flatMap(({ before, after }) => {
    const document = after ?? before;
    return document ? { document, removed: !after } : [];
  });

/** No rule limits a change of the model, but the audit trail still names who made it. */
const unlimited = ({ name, client, tool, signal }: Caller): Caller => ({ ...localOwner(client), name, tool, signal });

const holdsValues = ({ layout }: Schema, element: string): boolean =>
  (['table', 'column', 'links'] as const).some((kind) => layout.find(kind, element));

/** Takes the tables and the records through the stages of one change, and gathers what that did. */
export class Stages {
  /** The lines about data steps, and those about users and roles. */
  readonly summary: string[] = [];
  readonly values: string[] = [];
  readonly risks: string[] = [];
  readonly #start: ChangeSession;
  readonly #next: Pick<Schema, 'version' | 'secrets'>;
  readonly #passwords: ReadonlyMap<string, string>;
  readonly #done: Stage[] = [];
  readonly #losses: { text: string; element?: string }[] = [];
  readonly #moved = new Set<string>();
  #schema: Schema;

  constructor(start: ChangeSession, next: Pick<Schema, 'version' | 'secrets'>, passwords: ReadonlyMap<string, string>) {
    this.#start = start;
    this.#next = next;
    this.#passwords = passwords;
    this.#schema = start.schema;
  }

  /** Values are not lost if a later stage brought them back, or if an earlier one had only just made their element. */
  get losses(): string[] {
    const wasThere = (id: string): boolean => holdsValues(this.#start.schema, id) || this.#moved.has(id);
    return this.#losses.flatMap(({ text, element }) =>
      element === undefined || (wasThere(element) && !holdsValues(this.#schema, element)) ? text : [],
    );
  }

  /** Returns a session in the stage's schema. The caller may know its model, and how that differs from the last one. */
  async enter(stage: PlannedStage, known?: Model, plan?: readonly ElementChange[]): Promise<Session> {
    const [{ tx, now, s3 }, previous] = [this.#start, this.#schema];
    const { documents = previous.documents, reverted, origin } = stage;
    const [base, caller] = [previous.domain.model, unlimited(this.#start.caller)];
    const differences = differencesOfLibraries(previous.documents, documents);
    const model = known ?? (await runInTurns(withEditsInSteps(base, previous.documents, editsOf(differences))));
    const changes = plan ?? planChanges(base, model);
    const parkedHere = this.#done.flatMap(({ parked }) => parked).reverse();
    const { schema, report } = await migrate(
      tx,
      previous,
      { ...this.#next, domain: domainOf(model), documents },
      { caller, changes, reverted: reverted?.change, returning: [...(reverted?.slots ?? []), ...parkedHere] },
    ).catch((error: unknown) => {
      if (!(error instanceof ModelwrightError) || !stage.title) throw error;
      throw new ModelwrightError(error.code, `${stage.title} cannot be made here. ${error.message}`, error);
    });
    this.#schema = schema;
    const session = startSession(tx, schema, caller);
    const lostRoles = await this.#followUsers(session, base, changes, reverted !== undefined);
    if (schema.domain.hasWorkflows || previous.domain.hasWorkflows)
      await (await import('../../workflows/definitions.js')).mirrorDefinitions(session, base);
    if (stage.work) await preferIndexes(tx);
    const outcome = await stage.work?.({ ...startSession(tx, schema, caller, now, s3), run: this.#start.run });

    this.summary.push(...(outcome?.summary ?? []));
    this.values.push(...report.values, ...(outcome?.values ?? []));
    this.risks.push(...report.risks, ...(outcome?.risks ?? []));
    this.#losses.push(...report.losses, ...lostRoles.map((text) => ({ text })));
    for (const id of report.moved) this.#moved.add(id);
    const [step, { filled, parked }] = [outcome?.step, report];
    if (differences.length > 0 || step || origin) this.#done.push({ differences, parked, filled, step, origin });
    return session;
  }

  store(): Promise<void> {
    return storeStages(this.#start.tx, this.#next.version, this.#done);
  }

  /** Returns the roles that users lose. */
  async #followUsers(
    session: Session,
    previous: Model,
    changes: readonly ElementChange[],
    isRevert: boolean,
  ): Promise<string[]> {
    const returnedRoles = await nameRoleRecords(session, changes);
    await fillSystemRecords(
      session,
      changes.map(({ element }) => element),
    );
    const userChanges = await syncDemoUsers(session, { previous, changes, passwords: this.#passwords, isRevert });
    this.summary.push(...userChanges, ...returnedRoles);
    return parkRoleRecords(session, changes);
  }
}
