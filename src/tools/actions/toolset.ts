import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { isObject, sameName } from '../../common/text.js';
import { inTimeZone } from '../../core/index.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { needsAdminScope } from '../../records/index.js';
import type { ActionParam, ListedAction, Run } from '../../run/index.js';
import { narrowRecord } from '../data/narrow-replay.js';
import { offset, recordId, timezone } from '../data/shared.js';
import type { ToolTable } from '../dispatcher.js';
import { manualPage } from '../guide.js';
import { leadingThatFit, nextOffset } from '../reply-size.js';
import { argumentsOf, defineTool, openObject, type ToolContext } from '../tool.js';
import { actionReply } from './reply.js';

const ACTIONS_PER_PAGE = 500;

/** The record that an action is about: its first parameter that takes one. */
const subjectOf = (params: readonly ActionParam[]): ActionParam | undefined =>
  params.find(({ dataType }) => dataType === 'Id');

async function listEntry(session: Session, action: ListedAction): Promise<object> {
  const { description, params, returns } = await action.describe(session);
  const subject = subjectOf(params);
  const { name, kind: type } = action;
  return {
    name,
    type,
    description,
    objectName: subject?.objectName,
    requiresRecord: Boolean(subject),
    params,
    returns,
  };
}

const listActionsTool = defineTool({
  name: 'list_actions',
  title: 'List actions',
  toolset: 'data',
  scope: 'actions:execute',
  effect: 'reads',
  description: 'Lists the actions that you may run, with their params.',
  input: argumentsOf({ offset }),
  handle: ({ offset = 0 }, { runtime, caller }) =>
    runtime.read(caller, async (session) => {
      const granted = (await runtime.actions(session)).granted(session);
      const entries = granted.slice(offset, offset + ACTIONS_PER_PAGE).map((action) => listEntry(session, action));
      const actions = leadingThatFit(await Promise.all(entries));
      return { actions, totalCount: granted.length, ...nextOffset(offset, actions.length, granted.length) };
    }),
});

interface Subject {
  readonly objectName?: string;
  readonly recordId?: string;
}

/** `recordId` is another way to give the parameter that the action is about. */
async function withSubject(
  { session }: Run,
  action: ListedAction,
  params: Record<string, unknown>,
  { objectName, recordId }: Subject,
): Promise<Record<string, unknown>> {
  if (objectName === undefined && recordId === undefined) return params;
  const subject = subjectOf((await action.describe(session)).params);
  const invalid = (fault: string): Error => new ModelwrightError('INVALID_ARGUMENT', `${action.name} ${fault}.`);
  if (!subject) throw invalid('takes no record, so leave out objectName and recordId');
  const actual = String(subject.objectName ?? '');
  if (objectName !== undefined && !sameName(objectName, actual) && !sameName(objectName, bareName(actual)))
    throw invalid('is not about that object');
  if (recordId === undefined) return params;
  if (subject.name in params) throw invalid(`is given ${subject.name} twice, in params and as recordId`);
  return { ...params, [subject.name]: recordId };
}

/** Limits the records in a stored reply to what the caller can read now. */
async function narrowReplay(reply: object, { runtime, caller }: ToolContext): Promise<object> {
  if (!('action' in reply && 'result' in reply)) return reply;
  const result = await runtime.read(caller, async (session) => {
    const action = (await runtime.actions(session)).granted(session).find(({ name }) => name === reply.action);
    if (!action) return null;
    const { returns } = await action.describe(session);
    const objectName = (isObject(returns?.items) ? returns.items : returns)?.objectName;
    if (typeof objectName !== 'string') return reply.result;
    const records: unknown[] = [];
    for (const record of [reply.result].flat()) records.push(await narrowRecord(session, objectName, record));
    return Array.isArray(reply.result) ? records : records[0];
  });
  return { ...reply, result };
}

const runActionTool = defineTool({
  name: 'run_action',
  title: 'Run an action',
  toolset: 'data',
  scope: 'actions:execute',
  effect: 'destroys',
  openWorld: true,
  description:
    'Runs an action, all or nothing. In params a record is its id. It may decline in validation or messages.',
  input: argumentsOf({
    actionName: z.string(),
    params: openObject().optional(),
    objectName: z.string().optional(),
    recordId: recordId.optional(),
    dryRun: z.boolean().optional(),
    trace: z.boolean().optional(),
    timezone,
  }),
  narrowReplay,
  async handle({ actionName, params = {}, dryRun, trace, timezone, ...subject }, { runtime, caller, signal }) {
    if (trace && !caller.scopes.includes('admin')) throw needsAdminScope('A trace');
    // A person has that scope for managing users, but a trace shows values that no rule lets them read.
    if (trace && caller.kind === 'user' && caller.sessionId)
      throw new ModelwrightError('FORBIDDEN', 'A trace needs a key with the admin scope.');
    let name = actionName;
    const report = await runtime.run(inTimeZone(caller, timezone), { dryRun, trace, signal }, async (run) => {
      const action = (await run.actions()).find(run.session, actionName);
      name = action.name;
      return run.callAction(name, await withSubject(run, action, params, subject));
    });
    return actionReply(name, report);
  },
});

export const actionsToolset: ToolTable = {
  tools: [listActionsTool, runActionTool],
  resources: [
    {
      uri: 'modelwright://guide/actions',
      name: 'Actions guide',
      description: 'Parameters, replies, dry runs, transactions and limits.',
      toolset: 'data',
      text: manualPage('actions.md'),
    },
  ],
};
