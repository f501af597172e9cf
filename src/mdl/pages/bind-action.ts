import { didYouMean } from '../../common/near-name.js';
import type { BoundArgument, BoundExpression } from '../microflow/bound.js';
import { skip } from '../microflow/parse-clauses.js';
import { describeType, entityOf, typeOf } from '../microflow/types.js';
import { read } from '../microflow/variables.js';
import { Problem } from '../problems.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseFlowName } from '../syntax/parse-grant.js';
import { bindArguments, bindFlowCall, noteArguments, parseArguments } from './bind-arguments.js';
import { bindFormatted, readTemplate } from './bind-template.js';
import { asReference, bindPath } from './bind-values.js';
import { WORKFLOW_ACTIONS, withWorkflowSettings } from './bind-workflow-parts.js';
import type { ActionBody, BoundAction, PageCall } from './bound.js';
import { failureOf, type PageContext, Unbound } from './context.js';
import { parametersOf } from './parameters.js';
import { parseProperties } from './parse-page.js';
import { CURRENT_OBJECT, parseBareExpression, parseList } from './parse-values.js';
import { type Keys, Properties } from './properties.js';

type Bind = (context: PageContext, cursor: Cursor) => ActionBody | undefined;

const closesPage = (cursor: Cursor): boolean => cursor.accept('close page') || skip(cursor, 'close_page');

function bindPageCall(context: PageContext, cursor: Cursor): PageCall {
  const name = cursor.qualifiedName('page');
  const given = parseArguments(cursor);
  if (!context.page.find('page', name.text)) noteArguments(context, given);
  const page = context.requireDocument('page', name, 'show_page');
  return { page: page.name.text, arguments: bindArguments(context, name, parametersOf(page), given, true) };
}

/** `$books` is that list's selection, or else an object of this name. */
function bindDeleted(context: PageContext, cursor: Cursor): BoundExpression {
  const { list } = context.scope;
  if (cursor.peek().kind !== 'variable') {
    const at = cursor.previous?.at ?? cursor.peek().at;
    if (!list) return context.read({ text: CURRENT_OBJECT, at });
    if (list.selection) return read(list.selection.all);
    if (context.item) return read(context.item);
    const message =
      'There is no row to delete in a control bar. Give the list a Selection, or move this into a column.';
    throw new Problem('invalid-page', at, message);
  }
  const { at } = cursor.peek();
  const objects = bindPath(context, cursor);
  if (!('entity' in objects.type))
    throw new Problem(
      'invalid-expression',
      at,
      `Only objects can be deleted, but this is ${describeType(objects.type)}.`,
    );
  const selections = [...context.document.selections.values()];
  const selection = selections.find(({ first }) => objects.kind === 'variable' && objects.slot === first.slot);
  return selection ? read(selection.all) : objects;
}

const bindDelete: Bind = (context, cursor) => ({
  kind: 'delete',
  objects: bindDeleted(context, cursor),
  closesPage: closesPage(cursor),
});

const bindCreate: Bind = (context, cursor) => {
  const { at, kind } = cursor.peek();
  const path = kind === 'variable' || cursor.sees('/', 3) ? bindPath(context, cursor) : undefined;
  const over = path && asReference(path);
  if (path && !over)
    throw new Problem('invalid-expression', at, `This must end at an association, but is ${describeType(path.type)}.`);
  const entity = path
    ? entityOf(path.type)
    : context.strictly(() => context.require('entity', cursor.qualifiedName('entity'), 'create'));
  if (!entity) throw new Unbound('an unknown entity');
  const result = context.variables.allocate('newObject', typeOf('object', entity));
  if (!cursor.accept('then')) return { kind: 'create', entity, result, over };
  if (!skip(cursor, 'show_page')) cursor.expect('show page');
  return {
    kind: 'create',
    entity,
    result,
    over,
    opens: context.withObject(result, () => bindPageCall(context, cursor)),
  };
};

const bindCall =
  (callee: 'microflow' | 'nanoflow'): Bind =>
  (context, cursor) => {
    const { call } = bindFlowCall(context, cursor, callee);
    const { key, at } = cursor.peek();
    if (key === 'returns') throw context.cannotRun(at, 'an action that maps its return value');
    return { kind: 'call', call, validates: true };
  };

/** Only the flow's own text declares its inputs, so they are checked when it runs. */
const bindCallFlow: Bind = (context, cursor) => {
  const written = parseFlowName(cursor);
  const { text: name, at } = written;
  context.note({ kind: 'flow', name, use: 'call', written });
  if (!context.domain.model.find('flow access', name))
    context.warn(
      at,
      `No role may run a flow ${name}, so this is hidden. Check the name, or grant execute on the flow.`,
      'invalid-page',
    );
  const input = (): BoundArgument => {
    const { text } = cursor.peek().kind === 'string' ? cursor.take('string', 'an input') : cursor.name('an input');
    cursor.expect('=');
    return { name: text, value: context.expression(parseBareExpression(cursor)) };
  };
  return {
    kind: 'call-flow',
    call: { name, arguments: cursor.sees('(') ? parseList(cursor, input) : [] },
    validates: true,
  };
};

const showPage: Bind = (context, cursor) => ({ kind: 'show-page', opens: bindPageCall(context, cursor) });

const ACTIONS: Readonly<Record<string, Bind>> = {
  'save changes': (_, cursor) => ({ kind: 'save', closesPage: closesPage(cursor) }),
  'cancel changes': (_, cursor) => ({ kind: 'cancel', closesPage: closesPage(cursor) }),
  'close page': () => ({ kind: 'close' }),
  'delete object': bindDelete,
  delete: bindDelete,
  'create object': bindCreate,
  'show page': showPage,
  'call microflow': bindCall('microflow'),
  'call nanoflow': bindCall('nanoflow'),
  'call flow': bindCallFlow,
  'open link': (context, cursor) => ({
    kind: 'open-link',
    address: [
      cursor.peek().kind === 'string' && !cursor.sees('+', 1) ? cursor.string() : bindFormatted(context, cursor),
    ],
  }),
  'show home page': () => ({ kind: 'home' }),
  'sign in': () => ({ kind: 'sign-in' }),
  'sign out': () => ({ kind: 'sign-out' }),
  ...WORKFLOW_ACTIONS,
  // An import writes this for an action that MDL has no words for.
  unsupported: (context, cursor) => {
    const { text, at } = cursor.take('string', "the action's name");
    throw context.cannotRun(at, `the action "${text}"`);
  },
  nothing: () => undefined,
};

/** mdl 0 joins the words with `_`, and calls without `call`. */
const OLDER_ACTIONS = new Map([
  ...Object.entries(ACTIONS).map(([words, bind]) => [words.replace('call ', '').replaceAll(' ', '_'), bind] as const),
  ['page', showPage],
]);

function bindBody(context: PageContext, cursor: Cursor): ActionBody | undefined {
  const { key, text, at } = cursor.peek();
  const known = cursor.acceptOneOf(ACTIONS);
  const bind = known ?? OLDER_ACTIONS.get(key);
  if (bind && !known) cursor.next();
  if (bind) return bind(context, cursor);
  const names = Object.keys(ACTIONS);
  const written = cursor.seesName(1) && !cursor.sees('.', 2) ? `${text} ${cursor.peek(1).text}` : text;
  if (cursor.sees('.', 1) || /^(open|go|navigate)_?(to)? ?(page)?$/i.test(written)) {
    const message = 'An action starts with its verb, as in "call microflow Module.Name" or "show page Module.Name".';
    throw new Problem('invalid-page', at, message);
  }
  const advice =
    didYouMean(written, names) || didYouMean(text, OLDER_ACTIONS.keys()) || ` The actions are ${names.join(', ')}.`;
  throw new Problem('invalid-page', at, `Unknown action ${written}.${advice}`);
}

function withSettings(body: ActionBody, settings: Properties): BoundAction {
  const isSilent = settings.peek('Confirmation')?.value.text.toLowerCase() === 'none' && settings.take('Confirmation');
  const asked = body.kind === 'delete' ? ['Are you sure that you want to delete this?'] : undefined;
  const question = isSilent ? undefined : (readTemplate(settings, 'Confirmation') ?? asked);
  const proceed = settings.string('ProceedCaption') ?? (asked ? 'Delete' : 'Proceed');
  const cancel = settings.string('CancelCaption') ?? 'Cancel';
  const hasBar = settings.choice('ProgressBar', { None: false, NonBlocking: true, Blocking: true });
  const progress = readTemplate(settings, 'ProgressMessage') ?? (hasBar ? [] : undefined);
  const validates = settings.choice('FormValidations', { All: true, Widget: true, None: false }) ?? true;
  const title = readTemplate(settings, 'Title');
  const scheme = settings.choice('LinkType', { Web: '', Email: 'mailto:', Call: 'tel:', Text: 'sms:' });
  const call = 'call' in body && {
    validates,
    showsResult: settings.boolean('ShowResult'),
    closesPage: settings.boolean('ClosePage'),
  };
  const own = body.kind === 'workflow' ? withWorkflowSettings(body, settings) : body;
  settings.finish();
  return {
    ...own,
    ...call,
    ...(title && 'opens' in body && body.opens && { opens: { ...body.opens, title } }),
    ...(scheme && body.kind === 'open-link' && { address: [scheme, ...body.address] }),
    ...(question && { confirm: { question, proceed, cancel } }),
    ...(progress && hasBar !== false && { progress }),
  };
}

function bindAction(context: PageContext, cursor: Cursor): BoundAction | undefined {
  const { at } = cursor.peek();
  const body = bindBody(context, cursor);
  const stated = skip(cursor, 'with') ? parseProperties(cursor) : [];
  return body && withSettings(body, new Properties(context, { text: 'the action', at }, stated));
}

/** An action that cannot be bound fails when it is run, and leaves its widget as it is. */
export function readAction(properties: Properties, keys: Keys = ['Action', 'OnClick']): BoundAction | undefined {
  const { context } = properties;
  try {
    return properties.strict(keys, (cursor) => bindAction(context, cursor));
  } catch (error) {
    const { text, at } = properties.subject;
    const { what } = failureOf(context, error, `the action of ${text}`);
    context.unsupported.push({ what, at });
    return { kind: 'unsupported', what };
  }
}
