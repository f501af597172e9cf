import { MIMEType } from 'node:util';
import { decodePercents } from '../../common/assets.js';
import { assertDefined, invalidArgument } from '../../common/errors.js';
import { InvalidValue } from '../../common/scalar.js';
import { sameName } from '../../common/text.js';
import { dataTypeOf, importJson } from '../../integration/index.js';
import { entityOf } from '../../mdl/microflow/types.js';
import { type AttributeMember, FILE_ENTITY } from '../../mdl/model/domain.js';
import { type Entity, STORED_AS, wallClockOf } from '../../mdl/model/elements.js';
import { readValue } from '../../mdl/model/values.js';
import type { Argument, BoundCall, BoundOperation } from '../../mdl/published/bound.js';
import { mappingHost, Programs } from '../../microflows/index.js';
import {
  createAsCaller,
  fromStored,
  httpMessage,
  type LiveObject,
  type MicroflowValue,
  type ObjectContext,
  setAsCaller,
} from '../../objects/index.js';
import { requireScope } from './scopes.js';

/** A request as a microflow may see it. Its headers hold none of our own credentials. */
export interface Incoming {
  readonly url: URL;
  /** The path's parts, decoded. */
  readonly parts: readonly string[];
  readonly headers: Headers;
  readonly body: Uint8Array;
}

type Call = BoundCall & Partial<Pick<BoundOperation, 'segments' | 'commit'>>;

function typeOf({ headers }: Incoming): MIMEType | undefined {
  try {
    return new MIMEType(headers.get('content-type') ?? '');
  } catch {
    return undefined;
  }
}

function textOf(incoming: Incoming, fatal = true): string {
  const charset = (fatal && typeOf(incoming)?.params.get('charset')) || 'UTF-8';
  try {
    return new TextDecoder(charset, { fatal }).decode(incoming.body);
  } catch {
    throw invalidArgument(`The body is not text in ${charset}.`);
  }
}

function jsonOf(incoming: Incoming): string {
  if (incoming.body.length === 0) throw invalidArgument('This operation needs a body of JSON.');
  if (!/^application\/(.+\+)?json$/.test(typeOf(incoming)?.essence ?? ''))
    throw invalidArgument('Content-Type must be application/json.');
  return textOf(incoming);
}

function givenFor(
  { from, name }: Extract<Argument, { name: string }>,
  call: Call,
  incoming: Incoming,
): string | undefined {
  if (from === 'header') return incoming.headers.get(name) ?? undefined;
  if (from === 'path')
    return incoming.parts[call.segments?.findIndex((one) => one.isParameter && one.text === name) ?? -1];
  const [first, second] = [...incoming.url.searchParams].filter(([key]) => sameName(key, name));
  if (second) throw invalidArgument(`The query gives ${name} more than once.`);
  return first?.[1];
}

/** Whether the request has a value for each of the call's headers and query parameters. */
export const givesAll = (call: Call, incoming: Incoming): boolean =>
  call.arguments.every((one) => (one.from !== 'header' && one.from !== 'query') || givenFor(one, call, incoming));

/** A value that is not given is empty, or false. */
function readText(
  { space }: ObjectContext,
  argument: Extract<Argument, { name: string }>,
  text?: string,
): MicroflowValue {
  const type = dataTypeOf(argument.type);
  if (text === undefined || (text === '' && type.name !== 'String')) return type.name === 'Boolean' ? false : null;
  const value = readValue(space.domain, type, text, space.session.calendar);
  if (value instanceof InvalidValue)
    throw invalidArgument(value.about(`The ${argument.from} parameter ${argument.name}`));
  return fromStored(STORED_AS[type.name], value, wallClockOf(type));
}

function fileNameIn({ headers }: Incoming): string | undefined {
  const header = headers.get('content-disposition') ?? '';
  const encoded = /filename\*=UTF-8''([^;\s]+)/i.exec(header)?.[1];
  const name = encoded ? decodePercents(encoded) : /filename="?([^";]+)/i.exec(header)?.[1];
  return name?.split(/[/\\]/).at(-1);
}

async function readFile(context: ObjectContext, entity: Entity, call: Call, incoming: Incoming): Promise<LiveObject> {
  const { space, lifecycle } = context;
  if (typeOf(incoming)?.type === 'multipart')
    throw invalidArgument('The body must be the file as it is, and not a form.', 'With curl, use --data-binary @FILE.');
  requireScope(space.session.caller, 'data:write');
  const file = await createAsCaller(context, entity);
  if (!file) throw lifecycle.refusal('create');
  const values = { Name: fileNameIn(incoming), Contents: Buffer.from(incoming.body).toString('base64') };
  for (const [name, value] of Object.entries(values)) {
    const member = space.session.schema.builtInMember(FILE_ENTITY, name) as AttributeMember;
    if (value !== undefined) await setAsCaller(context, file, member, value);
  }
  if (call.commit !== 'no' && (await lifecycle.commit([file], call.commit === 'with events')).length === 0)
    throw lifecycle.refusal('commit');
  return file;
}

async function readArgument(
  context: ObjectContext,
  argument: Argument,
  call: Call,
  incoming: Incoming,
): Promise<MicroflowValue> {
  const { space } = context;
  switch (argument.from) {
    case 'request': {
      const { url, headers } = incoming;
      return httpMessage(
        space,
        'System.HttpRequest',
        { Uri: url.pathname + url.search, Content: textOf(incoming, false) },
        headers,
      );
    }
    case 'response':
      return httpMessage(space, 'System.HttpResponse', { StatusCode: 200, ReasonPhrase: 'OK' }, []);
    case 'text':
      return textOf(incoming);
    case 'file':
      return readFile(context, assertDefined(entityOf(argument.type), 'an entity'), call, incoming);
    case 'mapping': {
      const [asCaller, isSingle] = [argument.guarded.length > 0, argument.type.kind === 'object'];
      if (asCaller) requireScope(space.session.caller, 'data:write');
      const host = mappingHost(context, Programs.of(space.domain), asCaller);
      const options = { commit: call.commit ?? 'no', isFromCaller: true, isSingle };
      const objects = await importJson(host, argument.mapping, jsonOf(incoming), options);
      return isSingle ? (objects[0] ?? null) : objects;
    }
    default:
      return readText(context, argument, givenFor(argument, call, incoming));
  }
}

export async function readArguments(context: ObjectContext, call: Call, incoming: Incoming): Promise<MicroflowValue[]> {
  const values: MicroflowValue[] = [];
  for (const argument of call.arguments) values.push(await readArgument(context, argument, call, incoming));
  return values;
}
