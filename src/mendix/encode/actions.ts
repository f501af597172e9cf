import { capitalize, sameName } from '../../common/text.js';
import type { BoundExpression, BoundStep, MemberChange, StepOf } from '../../mdl/microflow/bound.js';
import type { Activity, ActivityOf, Call, Commit, Expression } from '../../mdl/microflow/tree.js';
import type { Json } from '../part.js';
import { expressionText, memberReference, onItem, templateFields, xpathText } from './expressions.js';

const COMMITS: Record<Commit, string> = { no: 'No', 'with events': 'Yes', 'without events': 'YesWithoutEvents' };
const DECLARED_TYPES = ['String', 'Integer', 'Long', 'Decimal', 'Boolean', 'DateTime'];

const made = (type: string, fields: Json = {}): Json => ({ $Type: `Microflows$${type}`, ...fields });

/** Mendix has one type for both. */
export const primitiveName = (kind: string): string => (kind === 'Long' ? 'Integer' : kind);

const plainVariable = (expression: Expression | undefined): string | undefined =>
  expression?.kind === 'variable' && expression.steps.length === 0 ? expression.name.text : undefined;

/** The member, if the expression is just one of the item's own. */
function itemMember(each: BoundExpression, slot: number): Json | undefined {
  const isOfItem = 'object' in each && each.object.kind === 'variable' && each.object.slot === slot;
  if (!isOfItem) return undefined;
  return each.kind === 'attribute' ? memberReference(each.member) : memberReference(each.link.member);
}

const items = (changes: readonly MemberChange[], values: readonly Expression[]): Json[] =>
  changes.map(({ member }, index) =>
    made('MemberChange', { ...memberReference(member), type: 'Set', value: expressionText(values[index]) }),
  );

function listOperation(
  { operation }: StepOf<'list'>,
  listVariableName: string,
  second: Expression | undefined,
): Json | undefined {
  const make = (type: string, fields?: Json): Json => made(type, { listVariableName, ...fields });
  const name = capitalize(operation.name);
  if (operation.name === 'head' || operation.name === 'tail') return make(name);
  if ('other' in operation) {
    const other = plainVariable(second);
    return other === undefined
      ? undefined
      : make(name === 'Equals' ? 'ListEquals' : name, { secondListOrObjectVariableName: other });
  }
  if (operation.name === 'sort') {
    const keys = operation.keys.map(({ each, descending }) => ({
      member: itemMember(each, operation.item.slot),
      descending,
    }));
    const sortItems = keys.map(({ member, descending }) =>
      made('SortItem', {
        attributeRef: { $Type: 'DomainModels$AttributeRef', ...member },
        sortOrder: descending ? 'Descending' : 'Ascending',
      }),
    );
    return keys.every(({ member }) => member)
      ? make('Sort', { sortItemList: made('SortItemList', { items: sortItems }) })
      : undefined;
  }
  if ((operation.name !== 'find' && operation.name !== 'filter') || !second) return undefined;
  const { each, item } = operation;
  if (second.kind === 'binary' && second.operator === '=' && second.left.kind === 'name' && each.kind === 'binary') {
    const member = itemMember(each.left, item.slot);
    const value = expressionText(onItem(second.right));
    if (member && !value.includes('$currentObject')) return make(name, { ...member, expression: value });
  }
  return make(`${name}ByExpression`, { expression: expressionText(onItem(second)) });
}

function listAction(
  step: StepOf<'list'>,
  { arguments: [first, second] }: Call,
  outputVariableName: string,
): Json | undefined {
  const { operation } = step;
  if (first?.kind !== 'variable' || step.list.kind !== 'variable') return undefined;
  const aggregate = (fields?: Json): Json =>
    made('AggregateListAction', {
      inputVariableName: first.name.text,
      outputVariableName,
      function: capitalize(operation.name),
      ...fields,
    });
  if (operation.name === 'count') return aggregate();
  if ('each' in operation && ['sum', 'average', 'minimum', 'maximum'].includes(operation.name)) {
    const member = itemMember(operation.each, operation.item.slot);
    const each = second ? onItem(second) : { ...first, name: { ...first.name, text: 'currentObject' } };
    return aggregate(member ?? { expression: expressionText(each) });
  }
  const inner = listOperation(step, first.name.text, second);
  return inner && made('ListOperationAction', { outputVariableName, operation: inner });
}

function setAction(step: BoundStep, { target, value }: ActivityOf<'set'>): Json | undefined {
  const changeVariableName = target.name.text;
  if (step.kind === 'list') return value.kind === 'call' ? listAction(step, value, changeVariableName) : undefined;
  if (step.kind === 'change' && target.steps.length === 1) {
    return made('ChangeObjectAction', {
      changeVariableName,
      commit: 'No',
      refreshInClient: false,
      items: items(step.changes, [value]),
    });
  }
  if (step.kind !== 'assign' || step.result.type.kind === 'object') return undefined;
  const change = { changeVariableName, value: expressionText(value) };
  return step.result.type.kind === 'list'
    ? made('ChangeListAction', { ...change, type: 'Set' })
    : made('ChangeVariableAction', change);
}

function callAction(
  step: StepOf<'call'>,
  { callee, result, queue, arguments: given }: ActivityOf<'call'>,
): Json | undefined {
  const output = { useReturnVariable: result !== undefined, outputVariableName: result?.text };
  const mappings = step.arguments.map(({ name }) => ({
    parameter: `${step.name}.${name}`,
    argument: expressionText(given.find((one) => sameName(one.name.text, name))?.value) || 'empty',
  }));
  if (queue) return undefined;
  if (callee === 'microflow' || callee === 'nanoflow') {
    const type = `${capitalize(callee)}Call`;
    const parameterMappings = mappings.map((mapping) => made(`${type}ParameterMapping`, mapping));
    return made(`${type}Action`, {
      [`${callee}Call`]: made(type, { [callee]: step.name, parameterMappings }),
      ...output,
    });
  }
  const key = callee === 'java action' ? 'javaAction' : 'javaScriptAction';
  const parameterMappings = mappings.map(({ parameter, argument }) =>
    made(`${capitalize(key)}ParameterMapping`, {
      parameter,
      parameterValue: made('BasicCodeActionParameterValue', { argument }),
    }),
  );
  return made(`${capitalize(key)}CallAction`, { [key]: step.name, parameterMappings, ...output });
}

function objectAction(step: BoundStep, activity: Activity): Json | undefined {
  if (
    activity.kind === 'follow' &&
    step.kind === 'assign' &&
    step.value.kind === 'follow' &&
    step.value.object.kind === 'variable'
  ) {
    const byAssociation = { startVariableName: activity.path.name.text, ...memberReference(step.value.link.member) };
    return made('RetrieveAction', { outputVariableName: activity.result.text, byAssociation });
  }
  if (activity.kind === 'retrieve' && step.kind === 'retrieve') {
    if (activity.sort.length > 0 || activity.limit || activity.offset) return undefined;
    const byDatabaseQuery = {
      entity: step.entity.name.text,
      xPathConstraint: xpathText(activity.where) || undefined,
      takeOnlyFirst: activity.first,
    };
    return made('RetrieveAction', { outputVariableName: activity.result.text, byDatabaseQuery });
  }
  // A member of System that we do not know is left unresolved.
  if (!('members' in activity && 'changes' in step) || step.changes.length < activity.members.length) return undefined;
  const changes = {
    commit: COMMITS[activity.commit],
    items: items(
      step.changes,
      activity.members.map(({ value }) => value),
    ),
  };
  if (activity.kind === 'change') {
    return made('ChangeObjectAction', {
      changeVariableName: activity.variable.text,
      refreshInClient: activity.refresh,
      ...changes,
    });
  }
  const entity = step.kind === 'create' ? step.entity.name.text : activity.entity.text;
  const outputVariableName = activity.result?.text ?? `New${entity.split('.')[1]}`;
  return made('CreateObjectAction', {
    entity,
    outputVariableName,
    refreshInClient: activity.refresh || undefined,
    ...changes,
  });
}

/** Returns the constructor of a step's action, or undefined if Studio Pro's server has none. */
export function actionOf(step: BoundStep): Json | undefined {
  const { activity } = step;
  switch (activity.kind) {
    case 'declare': {
      if (!DECLARED_TYPES.includes(activity.type.kind)) return undefined;
      const initialValue = expressionText(activity.value) || (activity.type.kind === 'Boolean' ? 'false' : 'empty');
      return made('CreateVariableAction', {
        variableName: activity.variable.text,
        variableType: primitiveName(activity.type.kind),
        initialValue,
      });
    }
    case 'set':
      return setAction(step, activity);
    case 'commit':
      return made('CommitAction', {
        commitVariableName: activity.variable.text,
        withEvents: activity.events,
        refreshInClient: activity.refresh,
      });
    case 'delete':
    case 'rollback':
      return made(`${capitalize(activity.kind)}Action`, {
        [`${activity.kind}VariableName`]: activity.variable.text,
        refreshInClient: activity.refresh || undefined,
      });
    case 'create-list':
      return made('CreateListAction', { entity: activity.entity.text, outputVariableName: activity.result.text });
    case 'add':
    case 'remove': {
      const changeVariableName = plainVariable(activity.list);
      return changeVariableName === undefined
        ? undefined
        : made('ChangeListAction', {
            changeVariableName,
            type: capitalize(activity.kind),
            value: expressionText(activity.value),
          });
    }
    case 'clear':
      return made('ChangeListAction', { changeVariableName: activity.list.text, type: 'Clear' });
    case 'call':
      return step.kind === 'call' ? callAction(step, activity) : undefined;
    case 'log': {
      const messageTemplate = made('StringTemplate', templateFields(activity.message));
      return made('LogMessageAction', {
        level: capitalize(activity.level),
        node: expressionText(activity.node) || "'Application'",
        messageTemplate,
      });
    }
    case 'show-message':
      return made('ShowMessageAction', { type: activity.type, template: templateFields(activity.message) });
    case 'validation':
      if (step.kind !== 'validation' || (!step.member && activity.target.steps.length > 0)) return undefined;
      return made('ValidationFeedbackAction', {
        objectVariableName: activity.target.name.text,
        ...(step.member && memberReference(step.member)),
        feedbackTemplate: made('TextTemplate', templateFields(activity.message)),
      });
    case 'close-page':
      return made('CloseFormAction', { numberOfPagesToClose: '1' });
    case 'show-home-page':
      return made('ShowHomePageAction');
    case 'download':
      return made('DownloadFileAction', {
        fileDocumentVariableName: activity.variable.text,
        showFileInBrowser: activity.inBrowser,
      });
    default:
      return objectAction(step, activity);
  }
}
