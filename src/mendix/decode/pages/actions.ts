import type { Part } from '../../part.js';
import { quoted } from '../element-text.js';
import { type Properties, printProperties, type Scope, unless } from './tree.js';
import { argumentsOf, flowCallOf, objectOf, optionalText, stepsOf, targetOf, textOf } from './values.js';

function showPage(action: Part, scope: Scope): string {
  const settings = action.part('pageSettings');
  return settings.text('page') && `show page ${settings.text('page')}${argumentsOf(settings, scope)}`;
}

function createObject(action: Part, scope: Scope): string {
  const steps = stepsOf(action.part('entityRef'));
  const entity = action.part('entityRef').text('entity') || action.text('entity');
  const made = steps.length > 0 ? [objectOf(action, scope), ...steps].join('/') : entity;
  const shown = showPage(action, scope);
  return made && `create object ${made}${shown && ` then ${shown}`}`;
}

function linkAddress(address: Part, scope: Scope): string {
  const attribute = address.flag('isDynamic') && targetOf(address, scope);
  if (!attribute) return quoted(address.text('value'));
  return attribute.startsWith('$') ? attribute : `$currentObject/${attribute}`;
}

/** The buttons of the old data grid have their actions built in. */
function verbOf(action: Part, scope: Scope): string {
  const closing = action.flag('closePage') ? ' close page' : '';
  const kind = action.kind.replace(/(Client)?Action$/, '');
  switch (kind) {
    case '':
    case 'No':
      return '';
    case 'SaveChanges':
      return `save changes${closing}`;
    case 'CancelChanges':
      return `cancel changes${closing}`;
    case 'Delete':
    case 'GridDeleteButton':
      return `delete${closing}`;
    case 'ClosePage':
      return 'close page';
    case 'LoginButton':
      return 'sign in';
    case 'SignOut':
      return 'sign out';
    case 'Page':
    case 'GridEditButton':
      return showPage(action, scope);
    case 'CreateObject':
    case 'GridNewButton':
      return createObject(action, scope);
    case 'Microflow':
    case 'CallNanoflow': {
      const call = flowCallOf(action, scope);
      return call === 'microflow System.ShowHomePage' ? 'show home page' : call && `call ${call}`;
    }
    case 'OpenLink':
      return `open link ${linkAddress(action.part('address'), scope)}`;
    case 'SetTaskOutcome':
      return `complete task ${quoted(action.text('outcomeValue'))}`;
    case 'OpenUserTask':
      return 'open user task';
    case 'OpenWorkflow':
      return 'open workflow';
    case 'CallWorkflow':
      return action.text('workflow') && `call workflow ${action.text('workflow')}`;
    default:
      return `unsupported ${quoted(kind.replace(/(?<=[a-z])[A-Z]/g, ' $&').toLowerCase())}`;
  }
}

/** Only those that differ from the default. */
function workflowOptions(action: Part): Properties {
  const stated = (name: string, usual: boolean): string => (action.flag(name, usual) === usual ? '' : String(!usual));
  if (/^(SetTaskOutcome|CallWorkflow)/.test(action.kind))
    return { ClosePage: stated('closePage', true), Commit: stated('commit', true) };
  if (action.kind.startsWith('OpenUserTask'))
    return { AssignOnOpen: stated('assignOnOpen', true), OpenWhenAssigned: stated('openWhenAssigned', false) };
  return action.kind.startsWith('OpenWorkflow') ? { DefaultPage: action.text('defaultPage') } : {};
}

function optionsOf(action: Part, scope: Scope): Properties {
  const call = action.has('microflowSettings') ? action.part('microflowSettings') : action;
  const confirmation = call.part('confirmationInfo');
  const caption = (key: string): string => optionalText(confirmation.translated(key, scope.language));
  const progress = unless(call.text('progressBar'), 'None');
  return {
    ...textOf('Confirmation', confirmation, 'question', scope),
    ProceedCaption: caption('proceedButtonCaption'),
    CancelCaption: caption('cancelButtonCaption'),
    ProgressBar: progress,
    ...(progress && textOf('ProgressMessage', call, 'progressMessage', scope)),
    FormValidations: unless(call.text('formValidations'), 'All'),
    ...textOf('Title', action.part('pageSettings').part('titleOverride'), 'text', scope),
    LinkType: unless(action.text('linkType'), 'Web'),
    ...workflowOptions(action),
  };
}

export function actionOf(action: Part, scope: Scope): string {
  const verb = verbOf(action, scope);
  const options = verb && printProperties(optionsOf(action, scope));
  return `${verb}${options && ` with${options}`}`;
}
