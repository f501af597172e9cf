import { createHash } from 'node:crypto';
import { ModelwrightError } from '../../common/errors.js';
import type { FlowCall, Items } from '../../mdl/pages/bound.js';
import { callProgram, Programs, retrieveObjects } from '../../microflows/index.js';
import { actionFailed, type LiveObject, type MicroflowValue, OBJECT_LIMITS, objectsOf } from '../../objects/index.js';
import { ReportedFailure, reasonOf } from '../failures.js';
import { PAGE_LIMITS } from '../limits.js';
import type { Scope } from '../scope.js';
import { Commands } from '../tab/commands.js';
import { isRecoverable, type OpenTab } from '../tab/open-tab.js';
import type { KeptSource } from '../tab/state.js';
import type { NodeKey } from '../view.js';
import type { EngineScope } from './pass.js';

export async function argumentsOf(scope: Scope, call: Pick<FlowCall, 'arguments'>): Promise<MicroflowValue[]> {
  const values: MicroflowValue[] = [];
  for (const { value } of call.arguments) values.push(await scope.evaluate(value));
  return values;
}

/** The user's grant must have been checked. */
export function callFlow(
  tab: OpenTab,
  { callee, name }: Pick<FlowCall, 'callee' | 'name'>,
  values: readonly MicroflowValue[],
): Promise<MicroflowValue> {
  const { context, session } = tab;
  tab.requireNoGenericEdits();
  const program = Programs.of(session.schema.domain).find(callee, name);
  if (!program) throw actionFailed(`The ${callee} ${name} does not exist, or is excluded.`);
  session.auditCall.action = program.flow.name;
  // A flow can change a list that it is given, which may be a page's own.
  return callProgram(
    context,
    program,
    values.map((value) => (Array.isArray(value) ? [...value] : value)),
  );
}

async function runSource(tab: OpenTab, call: FlowCall, values: readonly MicroflowValue[]): Promise<LiveObject[]> {
  const commands = new Commands();
  const objects = await tab.attempt(async () => {
    const result = objectsOf(await callFlow(tab, call, values));
    const notStored = result.filter(({ hasRow }) => !hasRow);
    if (result.length <= PAGE_LIMITS.sourceObjects && notStored.length <= OBJECT_LIMITS.graphObjects) return result;
    const limits = `${PAGE_LIMITS.sourceObjects} records or ${OBJECT_LIMITS.graphObjects} other objects`;
    throw actionFailed(`The data source gives more than ${limits}. Let it return fewer, or use a database source.`);
  }, commands);
  // A source that could open pages or refresh others would never let the view come to rest.
  for (const command of commands.list) if (command.kind === 'message') tab.showMessage(command);
  return tab.objects.visible(objects);
}

/** A list shows other objects now, so its selection and the edits of those that existed only for it end. */
function replaceSource({ pass }: EngineScope, key: NodeKey, source: KeptSource): void {
  const { state } = pass.page;
  const [present, previous] = [new Set(source.objects), state.sources[key]?.objects ?? []];
  const gone = pass.tab.objects.held(previous.filter((object) => !present.has(object)));
  const unreachable = new Set(gone.flatMap((object) => (object.hasRow ? [] : pass.tab.objects.keyOf(object))));
  state.edited = state.edited.filter((object) => !unreachable.has(object));
  for (const [id, { list, objects }] of Object.entries(state.selections))
    if (list === key) state.selections[id] = { list, objects: objects.filter((object) => present.has(object)) };
  state.sources[key] = source;
  pass.freshSources?.add(key);
}

async function flowObjects(scope: EngineScope, key: NodeKey, call: FlowCall, items: Items): Promise<LiveObject[]> {
  const { tab, page, freshSources, opensAll } = scope.pass;
  if (!tab.has({ kind: call.callee, name: call.name }))
    throw new ModelwrightError('FORBIDDEN', 'You may not run the flow that gives this its data.');
  const values = await argumentsOf(scope, call);
  const given = call.arguments.map(({ value }, index) => tab.objects.keep(value.type, values[index] ?? null));
  const hash = createHash('sha256')
    .update(JSON.stringify([tab.session.schema.domain.model.find(call.callee, call.name)?.id, given]))
    .digest('base64url')
    .slice(0, 22);
  let kept = page.state.sources[key];
  // An old result will do to find a key of the view that the user has, but not to check a choice.
  const mayRunAgain = freshSources ? !freshSources.has(key) : key === scope.sought;
  const isDue = mayRunAgain && (kept?.isStale || kept?.call !== hash);
  // The user has not seen this part of the form, so nothing in it is to be saved.
  if (!kept && opensAll) return [];
  // A result for other arguments would mislead. The user's next request runs the flow.
  if (tab.isPoll && kept?.call !== hash) return [];
  const failure = tab.failedWidgets.get(key);
  if (!kept || (isDue && !tab.isPoll) || failure !== undefined) {
    const returns = Programs.of(tab.session.schema.domain).find(call.callee, call.name)?.flow.returns;
    const about = {
      call: hash,
      arguments: given.flatMap((value) => ('objects' in value ? value.objects : [])),
      listed: returns?.kind === 'list' ? items.entity.name.text : undefined,
    };
    try {
      if (failure !== undefined) throw new ReportedFailure(failure);
      kept = { ...about, objects: (await runSource(tab, call, values)).map((object) => tab.objects.keyOf(object)) };
    } catch (error) {
      if (!isRecoverable(error)) throw error;
      kept = { ...about, objects: [], failure: reasonOf(tab, error) };
    }
    replaceSource(scope, key, kept);
  }
  if (kept.failure !== undefined) throw new ReportedFailure(kept.failure);
  return tab.objects.find(items.entity, kept.objects);
}

export async function sourceObjects(scope: EngineScope, key: NodeKey, items: Items): Promise<LiveObject[]> {
  const { source } = items;
  const { objects } = scope.pass.tab;
  if (source.kind === 'flow') return flowObjects(scope, key, source.call, items);
  if (source.kind === 'workflow')
    return objects.visible(await (await import('./tasks.js')).workflowObjects(scope, source, items));
  if (source.kind === 'database') return objects.visible(await retrieveObjects(source.retrieve)(scope.call));
  return objects.visible(objectsOf(await scope.evaluate(source.value)));
}
