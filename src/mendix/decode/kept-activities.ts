import { isCredentialName } from '../../common/secrets/credential-names.js';
import { isObject } from '../../common/text.js';
import { Part } from '../part.js';
import { type DecodeContext, flowType, quoted } from './element-text.js';
import { credential, expression, template } from './expressions.js';

// The activities that MDL stores as written. Each has its usual words, and then all its other properties in parentheses.

/** In a form, `{key}` is a name, `{$key}` a variable and `{'key}` a text. The first form whose keys all have values is taken. */
const FORMS: Readonly<Record<string, readonly string[]>> = {
  ImportXmlAction: ['import from mapping {returnValueMapping}({$xmlDocumentVariableName})'],
  ExportXmlAction: ['export to mapping {mappingId}({$mappingVariableName})', 'export to mapping'],
  TransformJsonAction: ['transform {$inputVariableName} with {transformation}'],
  RestOperationCallAction: ['send rest request {operation}'],
  CallWebServiceAction: ['call web service {importedService} operation {operationName}', 'call web service'],
  WebServiceCallAction: ['call web service {importedWebService} operation {operationName}', 'call web service'],
  CallExternalAction: ['call external action {consumedODataService}.{name}', 'call external action'],
  SendExternalObject: ['send external object {$variableNameToBeSent}'],
  DeleteExternalObject: ['delete external object {$deleteVariableName}'],
  ExecuteDatabaseQueryAction: ['execute database query {query}', 'execute database query'],
  MLModelCallAction: ['call ml model'],
  GenerateDocumentAction: ['generate document {documentTemplate} into {$fileVariableName}'],

  WorkflowCallAction: ['call workflow {workflow}(WorkflowContext = {$workflowContextVariable})', 'call workflow'],
  WorkflowOperationAction: ['workflow operation {verb} {$workflowVariable}'],
  SetTaskOutcomeAction: [
    "set task outcome {$workflowTaskVariable} {'outcomeValue}",
    'set task outcome {$workflowTaskVariable}',
  ],
  OpenUserTaskAction: ['open user task {$userTaskVariable}'],
  OpenWorkflowAction: ['open workflow {$workflowVariable}'],
  NotifyWorkflowAction: ['notify workflow {$workflowVariable}'],
  GetWorkflowDataAction: ['get workflow data {$workflowVariable} as {workflow}'],
  GetWorkflowsAction: ['get workflows for {$workflowContextVariableName}'],
  GetWorkflowActivityRecordsAction: ['get workflow activity records {$workflowVariable}'],
  GenerateJumpToOptionsAction: ['generate jump to options for {$workflowVariable}'],
  ApplyJumpToOptionAction: ['apply jump to option {$workflowJumpToDetailsVariable}'],
  LockWorkflowAction: ['lock workflow {$workflowDefinitionVariable}', 'lock workflow {workflow}', 'lock workflow all'],
  UnlockWorkflowAction: [
    'unlock workflow {$workflowDefinitionVariable}',
    'unlock workflow {workflow}',
    'unlock workflow all',
  ],

  SynchronizeAction: ['synchronize {type}'],
  CancelSynchronizationAction: ['cancel synchronization'],
  PushToClientAction: ['synchronize to device {$dataVariableName}'],
  ClearFromClientAction: ['clear from device {entity}'],
};

const SLOT = /\{([$']?)(\w+)\}/g;
/** Parts that only group properties of the activity. */
const GROUPS = ['resultHandling', 'importMappingCall', 'range', 'outputMethod', 'operation', 'workflowSelection'];
/** What the statement says elsewhere, and Studio Pro's parsed copies of expressions. */
const UNLISTED = /^(\$.*|errorHandlingType|outputVariable(Name)?|useReturnVariable|bind|.*Model)$/;
const EXPRESSION = /^(argument|value|.*[eE]xpression)$/;

const flattened = (part: Part): [string, unknown][] =>
  Object.entries(part.json).flatMap(([key, value]) =>
    GROUPS.includes(key) && isObject(value) ? flattened(part.part(key)) : [[key, value]],
  );

type Note = (message: string) => void;

function valueText(holder: Part, key: string, value: unknown, context: DecodeContext, note: Note): string {
  if (Array.isArray(value)) {
    const items = value.map((item) => valueText(holder, '', item, context, note)).filter(Boolean);
    return items.length > 0 ? `[${items.join(', ')}]` : '';
  }
  if (isObject(value)) {
    const part = new Part(value);
    if (part.type.startsWith('DataTypes$')) return flowType(part);
    return /^(String|Text)Template$/.test(part.kind)
      ? template(part, context.language)
      : propertyList(part, context, note);
  }
  if (typeof value !== 'string' || value === '') return value ? String(value) : '';
  if (key !== 'key' && isCredentialName(key === 'value' ? holder.text('key') : key))
    return credential(holder, key, context, () => note('A password written into an activity is left out.'));
  if (EXPRESSION.test(key)) return expression(holder, key);
  return /^[A-Za-z_]\w*(\.[A-Za-z_]\w*){1,2}$/.test(value) ? value : quoted(value);
}

/** `(key: value, …)`, without the properties that are empty or false. Empty if none is left. */
export function propertyList(part: Part, context: DecodeContext, note: Note): string {
  const items = Object.entries(part.json).flatMap(([key, value]) => {
    const text = UNLISTED.test(key) ? '' : valueText(part, key, value, context, note);
    return text ? `${key}: ${text}` : [];
  });
  return items.length > 0 ? `(${items.join(', ')})` : '';
}

/** Undefined for an action that has no such form, or lacks what its form needs. */
export function keptActivity(action: Part, context: DecodeContext, note: Note): string | undefined {
  const verb = action
    .part('operation')
    .kind.replace(/Operation$/, '')
    .toLowerCase();
  const fields: Record<string, unknown> = { ...Object.fromEntries(flattened(action)), verb, variableName: '' };
  const all = new Part(fields);
  const form = FORMS[action.kind]?.find((one) => [...one.matchAll(SLOT)].every(([, , key = '']) => all.text(key)));
  const head = form?.replace(SLOT, (_slot, mark: string, key: string) => {
    const text = all.text(key);
    delete fields[key];
    if (mark) return mark === '$' ? `$${text}` : quoted(text);
    return key === 'verb' || key === 'type' ? text.toLowerCase() : text;
  });
  return head && `${head} ${propertyList(all, context, note)}`.trimEnd();
}
