import { basename } from 'node:path';
import type { ApplyOptions } from '../authoring/index.js';
import { editOf, migrate, type ScriptOutcome } from '../authoring/index.js';
import type { Diagnostic } from '../common/diagnostic.js';
import { ModelwrightError } from '../common/errors.js';
import { memoizeByObject } from '../common/memoize.js';
import { type Caller, localOwner, Schema } from '../core/index.js';
import { builtInModel } from '../mdl/built-ins.js';
import { refuseDataSteps } from '../mdl/data-steps/check.js';
import { type Domain, domainOf } from '../mdl/model/domain.js';
import { Model } from '../mdl/model/model.js';
import { describeChange, planChanges } from '../mdl/plan/plan.js';
import type { Script } from '../mdl/script/script.js';
import type { Statement } from '../mdl/syntax/statements.js';
import type { Session } from '../records/index.js';
import type { Origin, Runtime } from '../runtime/index.js';
import { newDocumentId } from '../workspace/documents.js';
import type { ChangeEffects, ChangeResult, Proposal } from '../workspace/write-path.js';
import { withPlaceholders } from './decode/element-text.js';
import { projectTexts } from './decode/project-texts.js';
import type { MendixProject } from './project.js';
import { damageOf, type ProjectFile } from './project-file.js';
import { type ProjectModel, readModel } from './read-model.js';

type Outcome = ChangeResult<ScriptOutcome>;

/** Where a project is read from and, for Studio Pro, written to. */
export interface ProjectSource {
  readonly name: string;
  /** Reads as much as the script needs, or everything. Returns the same object until something changes. */
  read(script?: Script): Promise<MendixProject>;
  write(
    script: Script,
    options: ApplyOptions,
  ): Promise<Pick<ScriptOutcome, 'summary' | 'output' | 'warnings' | 'risks'>>;
}

const listsDomain = (statement: Statement): boolean =>
  statement.kind === 'show' && (statement.listing === 'entity' || statement.listing === 'association');

/** The names of the pages, snippets and layouts that a statement may show. Undefined if that may be any. */
function viewsNeededBy(statement: Statement): string[] | undefined {
  if (statement.kind === 'describe') return statement.name.text.includes('.') ? [statement.name.text] : undefined;
  const isOther = statement.kind === 'show' && /^(microflow|nanoflow|enumeration|constant)$/.test(statement.listing);
  return isOther ? [] : undefined;
}

export const fileSource = (file: ProjectFile): ProjectSource => ({
  name: basename(file.path),
  read: async (script) => {
    if (script?.statements.every(listsDomain)) return file.readDomain();
    const names = script?.statements.map(viewsNeededBy);
    return names?.every((some) => some !== undefined) ? file.readWithViews(names.flat()) : file.read();
  },
  write() {
    throw new ModelwrightError(
      'READ_ONLY',
      `${basename(file.path)} is opened read-only: only Studio Pro writes a project.`,
      {
        hint: 'Open it in Studio Pro and add --mcp http://localhost:7782/mcp, or bring it into a workspace with "modelwright import".',
      },
    );
  },
});

const needsOnlyModel = (statement: Statement): boolean =>
  ['describe', 'show-access', 'session'].includes(statement.kind) ||
  (statement.kind === 'show' && statement.listing !== 'catalog tables');

/** Builds the model without checks, so that all of the project is shown, even what could not run here. */
const modelOf = memoizeByObject(
  (project: MendixProject): ProjectModel =>
    readModel(
      projectTexts(project)
        .filter(({ kind }) => kind !== 'rule')
        .map((text) => withPlaceholders(text)),
      { checked: false },
    ),
);

/** Serves a Mendix project through an in-memory workspace, which holds a copy of it for the tools that need one. */
export class MendixOrigin implements Origin {
  readonly name: string;
  readonly #source: ProjectSource;
  readonly #copy: Runtime;
  #copied: Model | undefined;

  constructor(source: ProjectSource, copy: Runtime) {
    this.name = source.name;
    this.#source = source;
    this.#copy = copy;
  }

  async refresh(): Promise<void> {
    await this.#mirror(modelOf(await this.#source.read()).model);
  }

  async apply(caller: Caller, script: Script, options: ApplyOptions): Promise<Outcome> {
    refuseDataSteps(script, `A data step needs the records of a workspace, and ${this.name} is only a model.`);
    if (script.writes) return { ...(await this.#source.write(script, options)), change: null, losses: [] };
    const isSimple = script.statements.every(needsOnlyModel);
    const project = await this.#source.read(isSimple ? script : undefined);
    const { model, notes } = modelOf(project);
    if (!isSimple) await this.#mirror(model);
    const projectNotes = [...damageOf(project), ...notesFor(script, notes)];
    try {
      const { output, warnings } = isSimple
        ? script.run(model, { newId: newDocumentId })
        : await this.#copy.query(caller, script);
      return { output, warnings: [...projectNotes, ...warnings], change: null, summary: [], losses: [] };
    } catch (error) {
      throw withDamage(error, damageOf(project));
    }
  }

  async #mirror(model: Model): Promise<void> {
    if (model === this.#copied) return;
    await this.#copy.change(localOwner(), { confirm: true, message: `Read ${this.name}` }, (session) =>
      proposeCopy(session, withBuiltIns(model)),
    );
    this.#copied = model;
  }
}

/** A script that only describes some elements gets only the notes about those. */
function notesFor({ statements }: Script, notes: readonly Diagnostic[]): readonly Diagnostic[] {
  const names = statements.flatMap((one) => (one.kind === 'describe' ? one.name.text.toLowerCase() : []));
  if (names.length < statements.length) return notes;
  return notes.filter(({ message }) => names.some((name) => message.toLowerCase().includes(name)));
}

/** Drops rules and indexes, which may name what the project lacks. Empty tables need neither. */
function tablesOf(model: Model): Domain {
  const bare = new Model(model);
  for (const entity of model.all('entity')) bare.put({ ...entity, rules: [], indexes: [] });
  return domainOf(bare);
}

/** Proposes the documents and empty tables only. The model is unchecked, so no other effects are computed. */
function proposeCopy({ tx, schema }: Session, model: Model): Proposal<ChangeEffects> {
  const changes = planChanges(schema.domain.model, model);
  return {
    edits: changes.map(editOf),
    async carryOut(stored, version) {
      const previous = new Schema(
        schema.version,
        tablesOf(schema.domain.model),
        schema.layout,
        schema.documents,
        schema.workspaceZone,
      );
      await migrate(tx, previous, { version, domain: tablesOf(model), documents: schema.documents.with(stored) });
      return { summary: changes.map(describeChange), losses: [] };
    },
  };
}

/** Adds the built-in elements, which a workspace needs. */
function withBuiltIns(model: Model): Model {
  const whole = new Model(builtInModel());
  for (const element of model.elements()) whole.put(element);
  return whole;
}

/** Adds the damaged units to an error, because they may be why a name is unknown. */
function withDamage(error: unknown, damage: readonly Diagnostic[]): unknown {
  if (!(error instanceof ModelwrightError) || damage.length === 0) return error;
  return new ModelwrightError(error.code, error.message, {
    hint: error.hint,
    diagnostics: [...(error.diagnostics ?? []), ...damage],
  });
}
