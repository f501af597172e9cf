import { printPassage } from '../print/print-passage.js';
import { printString, printVariable, printXPath } from '../print/print-xpath.js';
import { printQueueRetry } from '../queues/retry.js';
import type { LocatedText } from '../source.js';
import { isListOperation } from './list-names.js';
import { printExpression, printWrittenType } from './print-expression.js';
import type { ActivityBody, Assignment, Commit, Expression, NamedValue, RestCall, Retrieve, Template } from './tree.js';

export type SimpleActivity = Exclude<ActivityBody, { kind: 'if' | 'case' | 'split' | 'loop' | 'while' }>;

const WIDTH = 100;
const COMMITS: Record<Commit, string> = {
  no: '',
  'with events': ' commit',
  'without events': ' commit without events',
};

const variable = ({ text }: LocatedText): string => `$${text}`;
const flag = (words: string, set: boolean): string => (set ? ` ${words}` : '');
const clause = (words: string, value: Expression | undefined): string =>
  value ? `${words} ${printExpression(value)}` : '';
const assignment = ({ name, value }: Assignment): string => `${name.text} = ${printExpression(value)}`;
const namedValue = ({ name, value }: NamedValue): string => clause(`${printString(name)} =`, value);

/** Prints items in parentheses: on one line if they fit, otherwise one per line. */
export function printItems(items: readonly string[], indent: string): string {
  const line = `(${items.join(', ')})`;
  if (items.length < 2 || indent.length + line.length <= WIDTH) return line;
  return `(\n${items.map((item) => `${indent}  ${item}`).join(',\n')}\n${indent})`;
}

const members = (list: readonly Assignment[], indent: string): string =>
  list.length > 0 ? ` ${printItems(list.map(assignment), indent)}` : '';

function templateParameters({ parameters }: Template): string {
  const items = parameters.map(({ number, value }) => `{${number}} = ${printExpression(value)}`);
  return items.length > 0 ? ` with (${items.join(', ')})` : '';
}

const template = (one: Template): string => printExpression(one.text) + templateParameters(one);

function printRetrieve({ result, entity, where, sort, first, limit, offset }: Retrieve): string {
  const keys = sort.map(
    ({ path, descending }) => `${path.map(({ text }) => text).join('/')} ${descending ? 'desc' : 'asc'}`,
  );
  return [
    `retrieve ${variable(result)} from ${entity.text}`,
    where ? ` where ${printXPath(where)}` : '',
    flag(`sort by ${keys.join(', ')}`, keys.length > 0),
    flag('first', first),
    clause(' limit', limit),
    clause(' offset', offset),
  ].join('');
}

function printBody(body: NonNullable<RestCall['body']>): string {
  if (body.kind === 'text') return template(body.template);
  if (body.kind === 'form') return `form (${body.parts.map(namedValue).join(', ')})`;
  return body.kind === 'binary'
    ? clause('binary', body.value)
    : `mapping ${body.mapping.text} from ${variable(body.variable)}${flag('in xml', body.isXml === true)}`;
}

function printReturns(returns: RestCall['returns']): string {
  if (returns.kind === 'file') return returns.entity.text;
  if (returns.kind !== 'mapping') return returns.kind;
  const { mapping, parameter, entity, list, commit, isXml = false } = returns;
  return [
    `mapping ${mapping.text}${parameter ? `(${variable(parameter)})` : ''}`,
    entity ? ` as${flag('list of', list)} ${entity.text}` : '',
    flag(commit === 'no' ? 'without commit' : `commit ${commit}`, commit !== undefined),
    flag('in xml', isXml),
  ].join('');
}

function printRest({ method, url, headers, auth, body, timeout, returns }: RestCall, indent: string): string {
  const lines = [
    `call rest service ${method} ${template(url)}`,
    ...headers.map((header) => `header ${namedValue(header)}`),
    auth && clause('auth basic', auth.user) + clause(' password', auth.password),
    body && `body ${printBody(body)}`,
    clause('timeout', timeout),
    `returns ${printReturns(returns)}`,
  ];
  return lines.filter(Boolean).join(`\n${indent}  `);
}

/** Prints an activity without its annotations, error handling and `;`. */
export function printSimpleActivity(activity: SimpleActivity, indent = ''): string {
  const into = 'result' in activity && activity.result ? `${variable(activity.result)} = ` : '';
  const commit = 'commit' in activity ? COMMITS[activity.commit] : '';
  const refresh = flag('refresh', 'refresh' in activity && activity.refresh);
  switch (activity.kind) {
    case 'declare':
      return `declare ${variable(activity.variable)} ${printWrittenType(activity.type)}${clause(' =', activity.value)}`;
    case 'set': {
      const { target, value } = activity;
      const declares = target.steps.length === 0 && value.kind === 'call' && isListOperation(value);
      return `${declares ? '' : 'set '}${printVariable(target)} = ${printExpression(value)}`;
    }
    case 'create':
      return `${into}create ${activity.entity.text}${members(activity.members, indent)}${commit}${refresh}`;
    case 'change':
      return `change ${variable(activity.variable)}${members(activity.members, indent)}${commit}${refresh}`;
    case 'commit':
      return `commit ${variable(activity.variable)}${flag('without events', !activity.events)}${refresh}`;
    case 'delete':
    case 'rollback':
      return `${activity.kind} ${variable(activity.variable)}${refresh}`;
    case 'retrieve':
      return printRetrieve(activity);
    case 'follow':
      return `retrieve ${variable(activity.result)} from ${printVariable(activity.path)}`;
    case 'create-list':
      return `${into}create list of ${activity.entity.text}`;
    case 'add':
    case 'remove':
      return `${clause(activity.kind, activity.value)} ${activity.kind === 'add' ? 'to' : 'from'} ${printVariable(activity.list)}`;
    case 'clear':
      return `clear ${variable(activity.list)}`;
    case 'cast':
      return activity.variable ? `${into}cast ${variable(activity.variable)}` : `cast ${variable(activity.result)}`;
    case 'return':
    case 'throw':
      return activity.kind + clause('', activity.value);
    case 'merge':
    case 'join':
      return `${activity.kind} ${activity.label.text}`;
    case 'call': {
      const queue = activity.queue ? ` in queue ${activity.queue.text}${printQueueRetry(activity.retry)}` : '';
      return `${into}call ${activity.callee} ${activity.name.text}${printItems(activity.arguments.map(assignment), indent)}${queue}`;
    }
    case 'log':
      return `log ${activity.level}${clause(' node', activity.node)} ${template(activity.message)}`;
    case 'show-page': {
      const { page, object, settings } = activity;
      const titled = flag(`with ${settings.map(assignment).join(', ')}`, settings.length > 0);
      return `show page ${page.text}${members(activity.arguments, indent)}${object ? ` for ${variable(object)}` : ''}${titled}`;
    }
    case 'show-message': {
      const { message, type, blocking } = activity;
      return `${clause('show message', message.text)} type ${type}${templateParameters(message)}${flag('blocking', blocking)}`;
    }
    case 'validation':
      return `validation feedback ${printVariable(activity.target)} message ${template(activity.message)}`;
    case 'download':
      return `download file ${variable(activity.variable)}${flag('show in browser', activity.inBrowser)}`;
    case 'rest':
      return into + printRest(activity, indent);
    case 'meter': {
      const { operation, name, value, tags } = activity;
      const head = clause(operation, name) + clause(operation === 'set gauge' ? ' to' : ' by', value);
      return head + flag(`tags ${printItems(tags.map(namedValue), indent)}`, tags.length > 0);
    }
    case 'other':
      return into + printPassage(activity.passage);
    case 'raise':
      return 'raise error';
    default:
      return activity.kind.replaceAll('-', ' ');
  }
}
