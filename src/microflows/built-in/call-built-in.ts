import { ModelwrightError } from '../../common/errors.js';
import { sameName } from '../../common/text.js';
import { argumentPlaces, type BuiltInAction } from '../../mdl/built-in-actions/catalog.js';
import type { BuiltInParameter, ParameterKind } from '../../mdl/built-in-actions/signature.js';
import type { BoundArgument } from '../../mdl/microflow/bound.js';
import { actionFailed, isNumber, LiveObject, type MicroflowValue, toBig } from '../../objects/index.js';
import type { Activation } from '../activation.js';
import type { ArgumentValues, Implementation } from './implementation.js';

let loading: Promise<typeof import('./modules.js')> | undefined;

const whole = (value: MicroflowValue): bigint | undefined =>
  isNumber(value) && toBig(value).mod(1).eq(0) ? BigInt(toBig(value).toFixed()) : undefined;

/** Each gives undefined for a value of another kind. A model's own declaration of an action may let one through. */
const READERS: {
  [Kind in ParameterKind]: readonly [
    wanted: string,
    read: (value: MicroflowValue, call: Activation) => ArgumentValues[Kind] | undefined,
  ];
} = {
  String: ['a text', (value) => (typeof value === 'string' ? value : undefined)],
  Integer: ['a whole number', (value) => (whole(value) === undefined ? undefined : Number(value))],
  Long: ['a whole number', whole],
  Decimal: ['a number', (value) => (isNumber(value) ? toBig(value) : undefined)],
  Boolean: ['true or false', (value) => (typeof value === 'boolean' ? value : undefined)],
  DateTime: ['a date', (value) => (value instanceof Date ? value : undefined)],
  Entity: ['the name of an entity', (value, { domain }) => domain.model.find('entity', String(value))],
  Microflow: ['the name of a microflow', (value, { programs }) => programs.find('microflow', String(value))],
  Object: ['an object', (value) => (value instanceof LiveObject ? value : undefined)],
  List: ['a list', (value) => (Array.isArray(value) ? (value as LiveObject[]) : undefined)],
  File: [
    'a file document',
    (value, { domain }) =>
      value instanceof LiveObject && domain.isA(value.entity, 'System.FileDocument') ? value : undefined,
  ],
};

function readArgument(call: Activation, action: BuiltInAction, parameter: BuiltInParameter, value: MicroflowValue) {
  const { name, kind, isOptional, choices } = parameter;
  if (value === null) {
    if (isOptional) return null;
    throw actionFailed(`The parameter ${name} of ${action.name} is empty.`);
  }
  const [wanted, read] = READERS[kind];
  const argument = choices ? choices.find((choice) => sameName(choice, String(value))) : read(value, call);
  if (argument !== undefined) return argument;
  throw actionFailed(
    `The parameter ${name} of ${action.name} is not ${choices ? `one of ${choices.join(', ')}` : wanted}.`,
  );
}

/** The author chose a microflow that the model names. One whose name is computed may be the caller's choice. */
async function requireGrant({ run }: Activation, { value }: BoundArgument, name: MicroflowValue): Promise<void> {
  if (value.kind === 'literal' || value.kind === 'constant' || run.session.permissions.isUnrestricted) return;
  const granted = (await run.actions()).granted(run.session);
  if (granted.some((action) => sameName(action.name, String(name)))) return;
  throw new ModelwrightError('FORBIDDEN', 'A microflow whose name is computed must be one that you may execute.');
}

export async function requireGrants(
  call: Activation,
  action: BuiltInAction,
  given: readonly BoundArgument[],
  values: readonly MicroflowValue[],
): Promise<void> {
  for (const [index, place] of argumentPlaces(action, given).entries()) {
    const argument = given[place];
    if (argument && action.parameters[index]?.kind === 'Microflow')
      await requireGrant(call, argument, values[place] ?? null);
  }
}

/** Runs a built-in action on the values of a call's arguments. */
export async function callBuiltIn(
  call: Activation,
  action: BuiltInAction,
  given: readonly BoundArgument[],
  values: readonly MicroflowValue[],
): Promise<MicroflowValue> {
  const places = argumentPlaces(action, given);
  const args: Record<string, unknown> = {};
  if (action.parameters.some(({ kind }) => kind === 'Microflow')) await requireGrants(call, action, given, values);
  for (const [index, parameter] of action.parameters.entries())
    args[parameter.name] = readArgument(call, action, parameter, values[places[index] ?? -1] ?? null);
  loading ??= import('./modules.js');
  const actions: Record<string, Implementation<never>> = (await loading).MODULES[action.module];
  return (actions[action.action] as Implementation<unknown>)(args, call);
}
