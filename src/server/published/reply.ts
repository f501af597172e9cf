import { validateHeaderName, validateHeaderValue } from 'node:http';
import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { quote } from '../../common/text.js';
import { UNKNOWN_TYPE } from '../../files/index.js';
import { exportJson } from '../../integration/index.js';
import { type AttributeMember, FILE_ENTITY } from '../../mdl/model/domain.js';
import type { Result } from '../../mdl/published/bound.js';
import { mappingHost, Programs } from '../../microflows/index.js';
import {
  actionFailed,
  dateJson,
  headersOf,
  isNumber,
  type LiveObject,
  type MicroflowValue,
  type ObjectContext,
  objectsOf,
  toBig,
  valueIn,
  whenLoaded,
  withBytes,
} from '../../objects/index.js';
import { requireScope } from './scopes.js';
import type { ShownGroup, ShownRecords } from './shown-records.js';

interface Content {
  readonly type?: string;
  readonly text?: string;
  readonly base64?: string;
  /** Its contents are `base64`, or else stored under the reference. */
  readonly file?: { readonly name: string | null; readonly reference?: string };
}

/** An operation's answer, as plain data that can be kept with an idempotency key. */
export interface Reply extends Content {
  readonly status: number;
  readonly headers: readonly [string, string][];
  readonly shown?: readonly ShownGroup[];
}

/** These would act on our origin, a proxy or the connection, and not only on this answer. */
const REFUSED_HEADERS =
  /^(set-cookie2?|clear-site-data|content-(security-policy.*|length|encoding)|transfer-encoding|connection|keep-alive|upgrade|trailer|access-control-.*|cross-origin-.*|strict-transport-security|service-worker-allowed|alt-svc|nel|report(-to|ing-endpoints)|refresh|x-(content-type-options|accel-.*|sendfile|lighttpd-.*))$/i;

function allowedHeaders({ run }: ObjectContext, headers: [string, string][]): [string, string][] {
  return headers.filter(([name, value]) => {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw actionFailed(`The response's header ${quote(name)} holds a character that no header may.`);
    }
    if (!REFUSED_HEADERS.test(name)) return true;
    run.log({ level: 'warning', node: 'REST', message: `A published service may not send the header ${name}.` });
    return false;
  });
}

/** Leaves out what the caller may not see, which then looks as if it were missing. */
async function visibleIn({ lastingRights, run }: ObjectContext, objects: readonly LiveObject[]): Promise<LiveObject[]> {
  requireScope(run.session.caller, 'data:read');
  await lastingRights.load(objects);
  return whenLoaded(() => objects.filter((object) => lastingRights.canReferTo(object)));
}

async function fileContent(
  context: ObjectContext,
  objects: readonly LiveObject[],
  shown?: ShownRecords,
): Promise<Content | undefined> {
  const [file] = await visibleIn(context, objects);
  const read = async (name: string): Promise<MicroflowValue> => {
    const member = context.run.session.schema.builtInMember(FILE_ENTITY, name) as AttributeMember;
    const mayRead = file && (await whenLoaded(() => context.lastingRights.reads(file, member)));
    if (!mayRead) return null;
    shown?.add(file, member);
    return context.attribute(file, member);
  };
  const [name, contents] = [(await read('Name')) as string | null, await read('Contents')];
  if (contents === null) return undefined;
  return contents instanceof FileReference
    ? { file: { name, reference: contents.text } }
    : { file: { name }, base64: String(contents) };
}

/** Undefined if the result is empty. */
async function contentOf(context: ObjectContext, { result, value, shown }: Outcome): Promise<Content | undefined> {
  if (result.kind === 'nothing' || result.kind === 'response') return undefined;
  if (result.kind === 'value') {
    if (value === null || value === '') return undefined;
    if (result.type.kind === 'Binary')
      return { type: UNKNOWN_TYPE, base64: String(await withBytes(context.run, value)) };
    return { text: value instanceof Date ? dateJson(value) : isNumber(value) ? toBig(value).toFixed() : String(value) };
  }
  const given = objectsOf(value).filter(({ state }) => state !== 'deleted');
  if (result.kind !== 'mapping') return fileContent(context, given, shown);
  const asCaller = result.guarded.length > 0;
  const visible = asCaller ? await visibleIn(context, given) : given;
  const exported = result.isList ? visible : visible[0];
  if (!exported) return undefined;
  const host = { ...mappingHost(context, Programs.of(context.space.domain), asCaller), onExport: shown?.add };
  return { type: 'application/json', text: await exportJson(host, result.mapping, exported) };
}

interface Outcome {
  readonly result: Result;
  readonly value: MicroflowValue;
  /** The `HttpResponse` that the microflow was given. */
  readonly response: MicroflowValue;
  readonly onlyReads: boolean;
  /** Set if the reply may be given again. */
  readonly shown?: ShownRecords;
}

function refuseIfDeclined({ run: { validation } }: ObjectContext): void {
  const reasons = validation.items.map(({ field, message }) => (field ? `${message} (${field})` : message));
  if (reasons.length > 0) throw new ModelwrightError('VALIDATION_ERROR', reasons.join('; '));
}

/** It runs inside the call's transaction, so a reply that cannot be made takes the call back. */
export async function replyOf(context: ObjectContext, outcome: Outcome): Promise<Reply> {
  const { result, value, response, onlyReads, shown } = outcome;
  const { space, run } = context;
  const [message] = objectsOf(result.kind === 'response' ? value : response);
  if (!message && result.kind === 'response') throw actionFailed('The microflow returned no HttpResponse.');
  const status = Number((message && valueIn(space, message, 'StatusCode')) || 200);
  if (status < 200 || status > 599) throw actionFailed(`A response cannot have the status ${status}.`);
  if (status < 400) refuseIfDeclined(context);
  const own = message && (valueIn(space, message, 'Content') as string | null);
  const content = (await contentOf(context, outcome)) ?? (own ? { text: own } : undefined);
  if (!content && status === 200 && onlyReads && (result.kind === 'mapping' || result.kind === 'file'))
    throw new ModelwrightError('NOT_FOUND', 'Nothing was found.');
  const headers = allowedHeaders(context, message ? await headersOf(space, message) : []);
  const text = content?.text && run.secrets.scrub(content.text);
  return { ...content, text, status, headers: run.secrets.scrub(headers), shown: shown?.groups() };
}
