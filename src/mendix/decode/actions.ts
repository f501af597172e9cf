import type { Part } from '../part.js';
import { argumentList, assigned, callText, resultOf } from './calls.js';
import { clean, type DecodeContext, flowType, identifier, quoted } from './element-text.js';
import { expression, memberName, operand, sortKeys, template, variable } from './expressions.js';
import { keptActivity } from './kept-activities.js';
import { mappingActivity } from './mapping-activities.js';
import { NotExpressible } from './microflow-graph.js';
import { restCall } from './rest-call.js';
import { sendEmail } from './send-email.js';

const COMMITS: Readonly<Record<string, string>> = { Yes: ' commit', YesWithoutEvents: ' commit without events' };

const refresh = (action: Part): string => (action.flag('refreshInClient') ? ' refresh' : '');

/** Adding to a reference set, or removing from one, is a statement of its own, so the commit comes after those. */
function memberChanges(action: Part, head: string, object: string): string[] {
  const items = action.parts('items');
  const isSet = (item: Part): boolean => !['Add', 'Remove'].includes(item.text('type'));
  const values = items.filter(isSet).map((item) => `${memberName(item)} = ${expression(item, 'value')}`);
  const edits = items
    .filter((item) => !isSet(item))
    .map((item) => {
      const [verb, word] = item.text('type') === 'Add' ? ['add', 'to'] : ['remove', 'from'];
      return `${verb} ${expression(item, 'value')} ${word} ${object}/${memberName(item)}`;
    });
  const first = values.length > 0 ? `${head} (${values.join(', ')})` : head;
  const ending = (COMMITS[action.text('commit')] ?? '') + refresh(action);
  if (edits.length === 0) return [first + ending];
  return [...(first === `change ${object}` ? [] : [first]), ...edits, ...(ending ? [`change ${object}${ending}`] : [])];
}

function retrieve(action: Part): string {
  const source = action.part('retrieveSource');
  const head = `retrieve ${variable(action, 'outputVariableName')} from`;
  if (source.kind === 'AssociationRetrieveSource') {
    return `${head} ${variable(source, 'startVariableName')}/${identifier(source.text('association'))}`;
  }
  const range = source.part('range');
  const clauses = {
    where: clean(source.text('xPathConstraint')).trim(),
    'sort by': sortKeys(source.part('sortItemList').parts('items')),
    limit: range.text('limitExpression').trim(),
    offset: range.text('offsetExpression').trim(),
  };
  const written = Object.entries(clauses).map(([words, text]) => text && ` ${words} ${text}`);
  return `${head} ${identifier(source.text('entity'))}${written.join('')}${range.flag('singleObject') ? ' first' : ''}`;
}

function listOperation(operation: Part): string {
  const list = variable(operation, 'listVariableName');
  const name = operation.kind.replace(/^List|ByExpression$/g, '').toLowerCase();
  if (name === 'sort') return `sort ${list} by ${sortKeys(operation.part('sortItemList').parts('items'))}`;
  if (name === 'range') {
    const range = operation.part('customRange');
    const bound = (word: string): string =>
      range.text(`${word}Expression`) && ` ${word} ${expression(range, `${word}Expression`)}`;
    return `range ${list}${bound('offset')}${bound('limit')}`;
  }
  if (operation.has('secondListOrObjectVariableName')) {
    return `${name}(${list}, ${variable(operation, 'secondListOrObjectVariableName')})`;
  }
  const value = expression(operation, 'expression');
  if (operation.kind.endsWith('ByExpression')) return `${name} ${list} where ${value}`;
  return name === 'find' || name === 'filter'
    ? `${name} ${list} by ${memberName(operation)} = ${operand(value)}`
    : `${name} ${list}`;
}

function aggregate(action: Part): string {
  const name = action.text('aggregateFunction').toLowerCase();
  const head = `${name} ${variable(action, 'inputListVariableName')}`;
  const value = expression(action, 'expression');
  if (name === 'count') return head;
  if (name === 'all' || name === 'any') return `${head} where ${value}`;
  if (name === 'reduce') {
    const type = flowType(action.part('reduceReturnDataType'));
    return `${head} from ${expression(action, 'reduceInitialValueExpression')} as ${type} using ${value}`;
  }
  return action.flag('useExpression') ? `${head} of ${value}` : `${head} by ${memberName(action)}`;
}

function changeList(action: Part): string[] {
  const [list, value] = [variable(action, 'changeVariableName'), expression(action, 'value')];
  const type = action.text('type');
  if (type === 'Set') return [`set ${list} = ${value}`];
  if (type === 'Clear') return [`clear ${list}`];
  return [type === 'Add' ? `add ${value} to ${list}` : `remove ${value} from ${list}`];
}

/** Older versions hold a meter's name as plain text, and newer ones as an expression. */
function meter(action: Part): string {
  const name = /['$@]/.test(action.text('name')) ? expression(action, 'name') : quoted(action.text('name'));
  const value = action.kind === 'IncrementCounterMeterAction' ? '1' : expression(action, 'value');
  const tags = action.parts('tags').map((tag) => `${quoted(tag.text('key'))} = ${expression(tag, 'value')}`);
  const head = action.kind === 'GaugeMeterAction' ? `set gauge ${name} to` : `increase counter ${name} by`;
  return `${head} ${value}${tags.length > 0 ? ` tags (${tags.join(', ')})` : ''}`;
}

function resultText(action: Part, context: DecodeContext, note: (message: string) => void): string {
  switch (action.kind) {
    case 'CreateListAction':
      return `create list of ${identifier(action.text('entity'))}`;
    case 'ListOperationAction':
      return listOperation(action.part('operation'));
    case 'AggregateListAction':
      return aggregate(action);
    case 'SendEmailAction':
      return sendEmail(action, context, note);
    case 'RestCallAction':
      return restCall(action, context, note);
    default: {
      const kept = mappingActivity(action, context) ?? keptActivity(action, context, note);
      if (kept) return kept;
      throw new NotExpressible(action.type ? `the activity ${action.type}` : 'an activity without an action');
    }
  }
}

/** Writes one action as statements, without their `;`. Throws `NotExpressible` if MDL cannot express it. */
export function actionStatements(action: Part, context: DecodeContext, note: (message: string) => void): string[] {
  const { language } = context;
  const changed = variable(action, 'changeVariableName');
  // It is the System module's only microflow.
  if (action.part('microflowCall').text('microflow') === 'System.ShowHomePage') return ['show home page'];
  switch (action.kind) {
    case 'CreateVariableAction': {
      const value = action.text('initialValue').trim() && ` = ${expression(action, 'initialValue')}`;
      return [`declare ${variable(action, 'variableName')} ${flowType(action.part('variableType'))}${value}`];
    }
    case 'ChangeVariableAction':
      return [`set ${changed} = ${expression(action, 'value')}`];
    case 'CreateObjectAction':
      return memberChanges(
        action,
        `${assigned(action, context)}create ${identifier(action.text('entity'))}`,
        `$${resultOf(action, context)}`,
      );
    case 'ChangeObjectAction':
      return memberChanges(action, `change ${changed}`, changed);
    case 'CommitAction': {
      const events = action.flag('withEvents', true) ? 'with' : 'without';
      return [`commit ${variable(action, 'commitVariableName')} ${events} events${refresh(action)}`];
    }
    case 'DeleteAction':
      return [`delete ${variable(action, 'deleteVariableName')}${refresh(action)}`];
    case 'RollbackAction':
      return [`rollback ${variable(action, 'rollbackVariableName')}${refresh(action)}`];
    case 'RetrieveAction':
      return [retrieve(action)];
    case 'ChangeListAction':
      return changeList(action);
    case 'CastAction':
      return [`cast $${resultOf(action, context)}`];
    case 'LogMessageAction': {
      const node = action.text('node').trim() && ` node ${expression(action, 'node')}`;
      return [`log ${action.text('level').toLowerCase()}${node} ${template(action.part('messageTemplate'), language)}`];
    }
    case 'ShowMessageAction': {
      const type = `type ${action.text('type') || 'Information'}${action.flag('blocking') ? ' blocking' : ''}`;
      return [`show message ${template(action.part('template'), language)} ${type}`];
    }
    case 'ValidationFeedbackAction': {
      const member = action.text('attribute') || action.text('association') ? `/${memberName(action)}` : '';
      const message = template(action.part('feedbackTemplate'), language);
      return [`validation feedback ${variable(action, 'objectVariableName')}${member} message ${message}`];
    }
    case 'ShowPageAction': {
      const settings = action.part('pageSettings');
      const object = action.text('formObjectVariable') && ` for ${variable(action, 'formObjectVariable')}`;
      return [`show page ${identifier(settings.text('page'))}${argumentList(settings)}${object}`];
    }
    case 'CounterMeterAction':
    case 'IncrementCounterMeterAction':
    case 'GaugeMeterAction':
      return [meter(action)];
    case 'ShowHomePageAction':
      return ['show home page'];
    case 'CloseFormAction':
      return ['close page'];
    case 'DownloadFileAction':
      return [
        `download file ${variable(action, 'fileDocumentVariableName')}${action.flag('showFileInBrowser') ? ' show in browser' : ''}`,
      ];
    default:
      return [assigned(action, context) + (callText(action, context) ?? resultText(action, context, note))];
  }
}
