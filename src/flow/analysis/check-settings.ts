import { isObject } from '../../common/text.js';
import type { FlowDefinition } from '../definition.js';
import { INPUT_TYPES, inputDefinitions, readFlowInput } from '../engine/inputs.js';
import { FlowError, unknownNameError } from '../errors.js';
import type { FlowDiagnostics } from './findings.js';

const OBJECT_KEYS = ['inputs', 'tests', 'outputs', 'config', 'bindings'];
const FLOW_KEYS = [...OBJECT_KEYS, 'contracts', 'description', 'sourceVersion', 'version', 'accessibility'];
const TEST_KEYS = ['input', 'config', 'expect', 'mock', 'mocks', 'description', 'comment'];
const CODE = 'FLOWSCRIPT_INVALID_METADATA';

function checkInputs(inputs: Readonly<Record<string, unknown>>, findings: FlowDiagnostics): void {
  for (const [name, definition] of Object.entries(inputDefinitions(inputs))) {
    const { type, default: fallback } = definition;
    if (type !== undefined && !INPUT_TYPES.includes(String(type)))
      findings.add(
        'warning',
        { setting: 'inputs' },
        unknownNameError(
          CODE,
          `type of ${name}:`,
          String(type),
          INPUT_TYPES,
          `Any value passes. The types are ${INPUT_TYPES.join(', ')}.`,
        ),
      );
    try {
      if (fallback !== undefined && fallback !== null)
        readFlowInput({ [name]: fallback }, { [name]: definition }, () => true);
    } catch (error) {
      if (!(error instanceof FlowError)) throw error;
      findings.warn({ setting: 'inputs' }, CODE, `The default of ${error.message}`, 'Correct the default or the type.');
    }
  }
}

/** Checks the `_flow` constant. A misspelt `expect` is an error, because that test could never fail. */
export function checkSettings({ flow = {} }: FlowDefinition, findings: FlowDiagnostics): void {
  for (const [setting, value] of Object.entries(flow)) {
    if (!FLOW_KEYS.includes(setting))
      findings.add(
        'warning',
        { setting },
        unknownNameError(CODE, 'key of _flow:', setting, FLOW_KEYS, 'It is kept, and has no effect.'),
      );
    else if (OBJECT_KEYS.includes(setting) && !isObject(value))
      findings.error({ setting }, CODE, `_flow.${setting} must be an object.`, `Write ${setting}: { name: … }.`);
  }
  if (isObject(flow.inputs)) checkInputs(flow.inputs, findings);
  for (const [name, test] of isObject(flow.tests) ? Object.entries(flow.tests) : []) {
    const [where, hint] = [{ setting: 'tests' }, 'A test is { input, config, mock, expect }.'];
    if (!isObject(test)) findings.error(where, CODE, `The test ${name} must be an object.`, hint);
    for (const [key, value] of isObject(test) ? Object.entries(test) : []) {
      if (!TEST_KEYS.includes(key))
        findings.add('error', where, unknownNameError(CODE, `key of the test ${name}:`, key, TEST_KEYS, hint));
      else if (/^(input|config|mocks?)$/.test(key) && !isObject(value))
        findings.error(where, CODE, `${key} of the test ${name} must be an object.`, hint);
    }
  }
}
