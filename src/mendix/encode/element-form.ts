import { isObject } from '../../common/text.js';
import { type Json, Part } from '../part.js';

const typed = (type: string, fields: Json): Json => ({ $Type: `Microflows$${type}`, ...fields });

export const dataTypeElement = (type: string, { entity, enumeration }: Json): Json => ({
  $Type: `DataTypes$${type}Type`,
  entity,
  enumeration,
});

/** Maps each field that only a constructor has to the fields of the element that it creates. */
const SPELLINGS = new Map<string, (value: Part, holder: Part) => Json | undefined>([
  ['originId', (_, { json }) => ({ origin: json.originId })],
  ['destinationId', (_, { json }) => ({ destination: json.destinationId })],
  [
    'caseValue',
    (value) =>
      value.has('enumerationCase')
        ? { caseValue: typed('EnumerationCase', { value: value.json.enumerationCase }) }
        : undefined,
  ],
  [
    'returnType',
    (value) =>
      value.has('type') ? { microflowReturnType: dataTypeElement(value.text('type'), value.json) } : undefined,
  ],
  [
    'type',
    (_, holder) =>
      holder.kind === 'MicroflowParameterObject' && holder.text('type')
        ? { variableType: dataTypeElement(holder.text('type'), holder.json) }
        : undefined,
  ],
  [
    'variableType',
    (_, holder) =>
      holder.text('variableType') ? { variableType: dataTypeElement(holder.text('variableType'), {}) } : undefined,
  ],
  [
    'expressionSplitCondition',
    (_, { json }) => ({
      splitCondition: typed('ExpressionSplitCondition', { expression: json.expressionSplitCondition }),
    }),
  ],
  [
    'iterableListSource',
    ({ json }) => ({
      loopSource: typed('IterableList', {
        listVariableName: json.listVariableName,
        variableName: json.iteratorVariableName,
      }),
    }),
  ],
  ['whileLoopSource', ({ json }) => ({ loopSource: typed('WhileLoopCondition', { whileExpression: json.condition }) })],
  ['byAssociation', ({ json }) => ({ retrieveSource: typed('AssociationRetrieveSource', json) })],
  [
    'byDatabaseQuery',
    ({ json: { takeOnlyFirst, ...query } }) => ({
      retrieveSource: typed('DatabaseRetrieveSource', {
        ...query,
        range: typed('ConstantRange', { singleObject: takeOnlyFirst === true }),
      }),
    }),
  ],
  [
    'inputVariableName',
    (_, holder) => ({
      inputListVariableName: holder.json.inputVariableName,
      useExpression: holder.text('expression') !== '',
    }),
  ],
  ['function', (_, { json }) => ({ aggregateFunction: json.function })],
  [
    'arguments',
    (_, holder) =>
      holder.texts('arguments').length > 0
        ? { arguments: holder.texts('arguments').map((expression) => ({ expression })) }
        : undefined,
  ],
]);

function convert(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(convert);
  return isObject(value) ? asElements(value) : value;
}

/**
 * Studio Pro is written with constructors but read as elements. This converts a constructor to its element, so that the
 * two can be compared. What is already an element is left unchanged.
 */
export function asElements(json: Json): Json {
  const holder = new Part(json);
  const fields = Object.entries(json).flatMap(([key, value]): [string, unknown][] => {
    if (key === 'objects' && /^(Microflow|LoopedActivity)$/.test(holder.kind))
      return [['objectCollection', { objects: convert(value) }]];
    const respelled = value === null ? undefined : SPELLINGS.get(key)?.(holder.part(key), holder);
    return respelled ? Object.entries(respelled) : [[key, convert(value)]];
  });
  return Object.fromEntries(fields);
}
