import { ModelwrightError } from '../common/errors.js';
import { didYouMean } from '../common/near-name.js';
import { compareText, listSome, quote, sameName } from '../common/text.js';
import type { Schema } from '../core/index.js';
import { bareName } from '../mdl/model/elements.js';
import type { Session } from '../records/index.js';
import type { Run } from './run.js';

/** How a value travels as JSON. Further keys say more, such as `enum`, `objectName` or `fields`. */
export interface ValueDescription {
  readonly type: string;
  readonly [detail: string]: unknown;
}

export interface ActionParam extends ValueDescription {
  readonly name: string;
  readonly required: boolean;
  readonly description?: string;
}

export interface ActionDescription {
  readonly description?: string;
  readonly params: readonly ActionParam[];
  readonly returns?: ValueDescription;
}

/** A microflow or a flow. */
export interface Action {
  readonly kind: string;
  readonly name: string;
  /** The module roles that may execute it. */
  readonly roles: readonly string[];
  /** Only what the session's caller may know. */
  describe(session: Session): ActionDescription | Promise<ActionDescription>;
  /** True if it writes and is sure to end at once, so that it may hold the write lock from its start. */
  isShortWrite?(): boolean;
  /** JSON in and out, checked against the caller's rights both ways. The execute grant was checked before. */
  run(run: Run, params: Readonly<Record<string, unknown>>): Promise<unknown>;
}

export interface ActionKind {
  /** Asked once for each version of the model, so parse and compile an action only when it is used. */
  actions(schema: Schema): readonly Action[] | Promise<readonly Action[]>;
}

const mayRun = ({ permissions }: Session, { roles }: Action): boolean =>
  permissions.isOwner || roles.some((role) => permissions.hasModuleRole(role));

const namesOf = (actions: readonly Action[]): string[] => actions.map(({ name }) => name);

/** The actions of every kind in one version of the model. */
export class ActionTable {
  readonly #byName: ReadonlyMap<string, Action>;

  constructor(actions: readonly Action[]) {
    const sorted = actions.toSorted((a, b) => compareText(a.name, b.name));
    this.#byName = new Map(sorted.map((action) => [action.name.toLowerCase(), action]));
  }

  /** Whatever the caller's grants: for a call that the model itself makes. */
  named(name: string): Action | undefined {
    return this.#byName.get(name.toLowerCase());
  }

  granted(session: Session): Action[] {
    return [...this.#byName.values()].filter((action) => mayRun(session, action));
  }

  /** By its qualified name, or its bare one where that is unambiguous. One without a grant looks like none. */
  find(session: Session, name: string): Action {
    const named = this.named(name);
    if (named && mayRun(session, named)) return named;
    const granted = this.granted(session);
    const matches = granted.filter((action) => sameName(bareName(action.name), name));
    if (matches[0] && matches.length === 1) return matches[0];
    const message = matches[0]
      ? `${quote(name)} is ambiguous. Use one of ${listSome(namesOf(matches))}.`
      : `There is no action ${quote(name)}.${didYouMean(name, namesOf(granted))}`;
    throw new ModelwrightError('UNKNOWN_ACTION', message, { hint: 'list_actions names the actions that you can run.' });
  }
}
