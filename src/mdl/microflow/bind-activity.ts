import { bindCall, bindOther, bindShowPage } from './bind-call.js';
import { bindExpression, bindTemplate, checkFits } from './bind-expression.js';
import { bindListOperation, worksOnList } from './bind-list.js';
import { bindMappingActivity } from './bind-mapping-activity.js';
import {
  bindChange,
  bindCreate,
  bindHolder,
  bindListReplacement,
  bindMembership,
  bindValidation,
  bindWrite,
  pathOf,
  splitPath,
} from './bind-object.js';
import { bindRest } from './bind-rest.js';
import { bindRetrieve } from './bind-retrieve.js';
import { bindWorkflowActivity } from './bind-workflow-activity.js';
import type { BoundExpression, StepBody, ValueType } from './bound.js';
import type { BindContext } from './context.js';
import { isWorkflowActivity } from './parse-workflow-activity.js';
import { bindSendEmail } from './send-email.js';
import type { Activity, ActivityOf, Call } from './tree.js';
import { DECIMAL, EMPTY, fits, isNumeric, literal, STRING, typeOf, UNKNOWN } from './types.js';

export type ControlKind =
  | 'if'
  | 'case'
  | 'split'
  | 'cast'
  | 'loop'
  | 'while'
  | 'break'
  | 'continue'
  | 'raise'
  | 'merge'
  | 'join'
  | 'return'
  | 'note';

function initialValue(type: ValueType): BoundExpression {
  if (isNumeric(type)) return literal(type, '0');
  return type.kind === 'String'
    ? literal(type, '')
    : type.kind === 'Boolean'
      ? literal(type, false)
      : literal(EMPTY, null);
}

function bindDeclare(context: BindContext, { variable, type: written, value: node }: ActivityOf<'declare'>): StepBody {
  const type = context.resolveType(written, 'read');
  const name = `$${variable.text}`;
  if (written.kind === 'list') {
    context.error(
      variable.at,
      `A list cannot be declared. Write ${name} = create list of ${written.name.text}, retrieve it, or make it a parameter.`,
    );
  } else if (type.kind === 'object') {
    context.error(
      variable.at,
      `An object cannot be declared. Write ${name} = create ${type.entity.name.text}, retrieve it, or make it a parameter.`,
    );
  }
  const value = node ? bindExpression(context, node, { type, what: name }) : initialValue(type);
  return { kind: 'assign', result: context.declare(variable, type), value };
}

function bindListActivity(context: BindContext, { name }: ActivityOf<'set'>['target'], call: Call): StepBody {
  const bound = context.attempt(() => bindListOperation(context, call, bindExpression));
  const type = bound?.type ?? UNKNOWN;
  const existing = context.variables.find(name.text);
  if (existing && !('entity' in type && !fits(context.domain, existing.type, type))) {
    checkFits(context, call, type, { type: existing.type, what: `$${name.text}` });
  }
  const result = context.declare(name, type);
  return bound
    ? { kind: 'list', result, list: bound.list, operation: bound.operation }
    : { kind: 'unsupported', what: call.name.text };
}

function bindSet(context: BindContext, { target, value: node }: ActivityOf<'set'>): StepBody | StepBody[] {
  const [holder, member] = splitPath(target);
  if (member) return bindChange(context, holder, { members: [{ name: member, value: node }], commit: 'no' });
  if (node.kind === 'call' && context.attempt(() => worksOnList(context, node)))
    return bindListActivity(context, target, node);
  if (node.kind === 'call' && /^(find|contains)$/i.test(node.name.text) && !context.variables.find(target.name.text)) {
    // Where the first argument's type is unknown, this may be the list operation, which declares its result.
    const value = bindExpression(context, node);
    const isKnown = value.kind === 'function' && value.arguments[0]?.type.kind === 'String';
    return { kind: 'assign', result: context.declare(target.name, isKnown ? value.type : UNKNOWN), value };
  }
  if (!context.variables.ever.has(target.name.text)) {
    // The value comes first, so that the error can name its type.
    const value = bindExpression(context, node);
    return { kind: 'assign', result: context.variable(target.name, value.type), value };
  }
  const result = context.variable(target.name);
  const value = bindExpression(context, node, { type: result.type, what: `$${result.name}` });
  return result.type.kind === 'list'
    ? bindListReplacement(context, target.name, value)
    : { kind: 'assign', result, value };
}

function bindFollow(context: BindContext, { result, path }: ActivityOf<'follow'>): StepBody {
  if (path.steps.length === 0)
    context.error(path.at, `Name the association to follow, as in $${path.name.text}/Module.Association.`);
  const value = bindHolder(context, path, 'object', 'list');
  return { kind: 'assign', result: context.declare(result, value.type), value };
}

/** No client keeps a copy of the data, so these have nothing to do, as in a Mendix application that is online. */
const ONLY_OFFLINE = ['synchronize', 'cancel synchronization', 'clear from device'];

/** The application's log is where its measurements go. */
function bindMeter(context: BindContext, { operation, name, value, tags }: ActivityOf<'meter'>): StepBody {
  const values = [
    bindExpression(context, name),
    bindExpression(context, value, { type: DECIMAL, what: "A meter's value" }),
    ...tags.flatMap((tag) => [literal(STRING, tag.name), bindExpression(context, tag.value)]),
  ];
  const places = tags.map((_, index) => ` {${2 * index + 3}}={${2 * index + 4}}`).join('');
  const text = literal(STRING, `{1} ${operation === 'set gauge' ? '=' : '+='} {2}${places}`);
  const parameters = new Map(values.map((one, index) => [index + 1, one]));
  const message = { kind: 'template', text, parameters, type: STRING } as const;
  return { kind: 'log', level: 'info', node: literal(STRING, 'Metrics'), message };
}

/** Binds an activity that does not affect control flow. */
export function bindActivity(
  context: BindContext,
  activity: ActivityOf<Exclude<Activity['kind'], ControlKind> | 'close-page' | 'show-home-page'>,
): StepBody | StepBody[] {
  switch (activity.kind) {
    case 'declare':
      return bindDeclare(context, activity);
    case 'set':
      return bindSet(context, activity);
    case 'create':
      return bindCreate(context, activity);
    case 'change':
      return bindChange(context, pathOf(activity.variable), activity);
    case 'commit':
    case 'delete':
    case 'rollback':
      return bindWrite(context, activity);
    case 'retrieve':
      return bindRetrieve(context, activity);
    case 'follow':
      return bindFollow(context, activity);
    case 'create-list':
      return {
        kind: 'create-list',
        result: context.declare(activity.result, typeOf('list', context.require('entity', activity.entity, 'read'))),
      };
    case 'add':
    case 'remove':
      return bindMembership(context, activity);
    case 'clear':
      return bindListReplacement(context, activity.list);
    case 'throw':
      return { kind: 'throw', message: bindTemplate(context, { text: activity.value, parameters: [] }) };
    case 'call':
      return bindCall(context, activity);
    case 'log': {
      const node = activity.node
        ? bindTemplate(context, { text: activity.node, parameters: [] })
        : literal(STRING, 'Application');
      return { kind: 'log', level: activity.level, node, message: bindTemplate(context, activity.message) };
    }
    case 'show-page':
      return bindShowPage(context, activity);
    case 'close-page':
    case 'show-home-page':
      return {
        kind: 'client',
        action: activity.kind === 'close-page' ? 'close page' : 'show home page',
        arguments: [],
      };
    case 'download': {
      const value = bindHolder(context, pathOf(activity.variable), 'object');
      return { kind: 'client', action: 'download file', arguments: [{ name: activity.variable.text, value }] };
    }
    case 'show-message':
      return { kind: 'show-message', type: activity.type, message: bindTemplate(context, activity.message) };
    case 'validation':
      return bindValidation(context, activity);
    case 'rest':
      return bindRest(context, activity);
    case 'meter':
      return bindMeter(context, activity);
    case 'other':
      if (activity.what === 'send email') return bindSendEmail(context, activity);
      if (isWorkflowActivity(activity)) return bindWorkflowActivity(context, activity);
      return ONLY_OFFLINE.includes(activity.what)
        ? []
        : (bindMappingActivity(context, activity) ?? bindOther(context, activity));
  }
}
