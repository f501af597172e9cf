// Calls a microflow, a nanoflow or a flow for a click.

import { ModelwrightError } from '../../common/errors.js';
import { parseExactJson } from '../../common/json.js';
import type { BoundAction } from '../../mdl/pages/bound.js';
import { actionCaption } from '../../mdl/pages/defaults/captions.js';
import { Programs } from '../../microflows/index.js';
import { JsonWriter, LiveObject, type MicroflowValue, StaleCopyError } from '../../objects/index.js';
import { argumentsOf, callFlow } from '../render/sources.js';
import type { Scope } from '../scope.js';
import type { Commands } from '../tab/commands.js';
import type { OpenTab, ShownPage } from '../tab/open-tab.js';
import { shownPages, variableKeysOf } from '../tab/state.js';
import { saveUploads } from './forms.js';
import { passingNotices } from './notices.js';
import { jsonInWords, resultInWords } from './results.js';

type Call = Extract<BoundAction, { kind: 'call' | 'call-flow' }>;

const isRecord = (value: unknown): value is LiveObject => value instanceof LiveObject && value.storage === 'table';

/** As `run_action` does, a generic page passes only stored records. They must be as the user has seen them. */
function requireStored(values: readonly MicroflowValue[]): void {
  const records = values.flat().filter(isRecord);
  if (records.some(({ hasRow }) => !hasRow)) throw new ModelwrightError('CONFLICT', 'Save the record first.');
  if (records.some(({ isOutdated }) => isOutdated)) throw new StaleCopyError();
}

/** An empty input is left out, and a text for a list or an object is its JSON. */
async function runFlow(tab: OpenTab, { call }: Call, values: readonly MicroflowValue[]): Promise<unknown> {
  const { run, session, context } = tab;
  tab.requireNoGenericEdits();
  const { params } = await (await run.actions()).find(session, call.name).describe(session);
  const writer = new JsonWriter(context, context.rights, { recordsAsIds: true });
  const inputs: [string, unknown][] = [];
  for (const [index, { name, value }] of call.arguments.entries()) {
    const given = await writer.show(values[index] ?? null, value.type);
    const isJson = params.some((one) => one.name === name && ['array', 'object'].includes(one.type));
    if (given !== null && given !== '')
      inputs.push([name, isJson && typeof given === 'string' ? readJson(given) : given]);
  }
  const result = await passingNotices(context, undefined, () => run.callAction(call.name, Object.fromEntries(inputs)));
  context.space.invalidate();
  return result;
}

/** The flow refuses a text that is no JSON, and names the input. */
function readJson(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return text;
  }
}

/** Closes the generic form whose record the action has deleted or hidden. It may lie beneath the action's own form. */
async function closeEmptyForm(tab: OpenTab, values: readonly MicroflowValue[], { list }: Commands): Promise<void> {
  if (list.some(({ kind }) => kind === 'show page')) return;
  const form = shownPages(tab.state).at(-1 - list.filter(({ kind }) => kind === 'close page').length);
  if (!form || !tab.shown(form).bound.isGeneric) return;
  const records = tab.objects.held(variableKeysOf(form)).filter((one) => isRecord(one) && values.includes(one));
  if ((await tab.objects.visible(records)).length < records.length) list.push({ kind: 'close page' });
}

export async function performCall(
  tab: OpenTab,
  page: ShownPage,
  { action, scope }: { readonly action: Call; readonly scope: Scope },
  commands: Commands,
): Promise<void> {
  await saveUploads(tab, page);
  const values = await argumentsOf(scope, action.call);
  if (page.bound.isGeneric) requireStored(values);
  let result: string | undefined;
  if (action.kind === 'call-flow') {
    const returned = await runFlow(tab, action, values);
    result = action.showsResult ? jsonInWords(returned) : undefined;
  } else {
    const { callee, name } = action.call;
    const returned = await callFlow(tab, action.call, values);
    const type = action.showsResult && Programs.of(tab.session.schema.domain).find(callee, name)?.flow.returns;
    const isGiven = isRecord(returned) && values.includes(returned);
    result = type && !isGiven ? await resultInWords(tab, returned, type) : undefined;
  }
  const { list } = commands;
  if (list.some((one) => one.kind === 'feedback' || (one.kind === 'message' && one.type !== 'Information'))) return;
  if (action.closesPage && !list.some(({ kind }) => kind === 'close page')) list.unshift({ kind: 'close page' });
  if (page.bound.isGeneric) await closeEmptyForm(tab, values, commands);
  // What the flow says or shows itself is its result in better words.
  if (!action.showsResult || list.some(({ kind }) => kind === 'message' || kind === 'show page')) return;
  const text = tab.run.secrets.scrub(`${actionCaption(action.call.name)}: ${result ?? 'done.'}`);
  commands.send({ kind: 'message', type: 'Information', text, isBlocking: result !== undefined });
}
