import { sameName } from '../../common/text.js';
import { bindInContext } from '../microflow/bind.js';
import { bindChange, pathOf } from '../microflow/bind-object.js';
import { bindRetrieve } from '../microflow/bind-retrieve.js';
import type { BoundMicroflow, BoundRetrieve, MemberChange } from '../microflow/bound.js';
import { BindContext } from '../microflow/context.js';
import type { Activity, Block, Parameter } from '../microflow/tree.js';
import type { Domain } from '../model/domain.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { DataStep, MicroflowCall, Update } from './tree.js';

export interface BoundUpdate {
  readonly records: BoundRetrieve;
  /** Their values read the variables of the step's `calls`. */
  readonly changes: readonly MemberChange[];
}

export interface BoundDataStep {
  /** The step's calls of microflows. In an update they run for each record, which is their one parameter. */
  readonly calls: BoundMicroflow;
  readonly update?: BoundUpdate;
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}

const asActivity = ({ name, arguments: given }: MicroflowCall, result?: LocatedText): Activity => ({
  kind: 'call',
  callee: 'microflow',
  name,
  arguments: given,
  result,
  at: name.at,
  annotations: [],
});

const bindCalls = (context: BindContext, at: Span, body: Block, parameters: Parameter[] = []): BoundMicroflow =>
  bindInContext(context, {
    kind: 'microflow',
    name: { text: 'the data step', at },
    applyEntityAccess: false,
    excluded: false,
    parameters,
    body,
  });

function bindUpdate(context: BindContext, step: Update): Pick<BoundDataStep, 'calls' | 'update'> {
  const { entity, settings, where } = step;
  const { at } = entity;
  const found = context.require('entity', entity, 'change');
  if (!found || !context.domain.isStored(found)) {
    if (found || context.errors.length === 0) context.error(at, `${entity.text} has no stored records to update.`);
    return { calls: bindCalls(context, at, []) };
  }
  const record = { text: 'currentObject', at };
  const body: Activity[] = [];
  const members = settings.map(({ name, value }) => {
    if (value.kind !== 'microflow-call') return { name, value };
    const callee = context.domain.model.find('microflow', value.name.text);
    if (callee && !callee.returns)
      context.error(value.name.at, `${callee.name.text} returns no value for ${name.text}.`);
    const result = { text: `result ${body.length}`, at: value.name.at };
    body.push(asActivity(value, result));
    return { name, value: pathOf(result) };
  });
  const calls = bindCalls(context, at, body, [
    { name: record, type: { kind: 'named', name: entity }, annotations: [] },
  ]);
  context.before = undefined;
  // As in SQL, a bare name is an attribute of the record.
  context.item = calls.parameters[0];
  const change = bindChange(context, pathOf(record), { members, commit: 'no' });
  const changes = change.kind === 'change' ? change.changes : [];
  for (const [index, { member }] of changes.entries()) {
    if (changes.findIndex((one) => one.member === member) < index)
      context.error(settings[index]?.name.at ?? at, `${member.name} is set twice.`, 'duplicate-name');
  }

  // The XPath chooses the records, so it cannot read one as a variable.
  const choosing = new BindContext(context.domain, context.options);
  const records = bindRetrieve(choosing, { kind: 'retrieve', result: record, entity, where, sort: [], first: false });
  context.errors.push(...choosing.errors);
  context.warnings.push(...choosing.warnings);
  for (const reference of choosing.references.values()) context.note(reference);
  if (records.kind === 'retrieve' && changes.length > 0) return { calls, update: { records, changes } };
  if (context.errors.length === 0) context.error(at, `These fields of ${entity.text} cannot be set.`);
  return { calls };
}

/** Resolves a data step against the model as it stands at that step. `flows` are the names of the workspace's flows. */
export function bindDataStep(domain: Domain, { action }: DataStep, flows: readonly string[]): BoundDataStep {
  const context = new BindContext(domain, { flows: (name) => flows.some((flow) => sameName(flow, name)) });
  const bound =
    action.kind === 'update'
      ? bindUpdate(context, action)
      : { calls: bindCalls(context, action.name.at, [asActivity(action)]) };
  return { ...bound, errors: context.errors, warnings: context.warnings, references: [...context.references.values()] };
}
