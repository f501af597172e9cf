import { MIMEType } from 'node:util';
import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { quote } from '../../common/text.js';
import type { HostList } from './hosts.js';
import { OUTBOUND_LIMITS } from './limits.js';

export interface OutboundRequest {
  readonly method: string;
  readonly url: string;
  readonly headers?: Iterable<readonly [name: string, value: string]>;
  readonly body?: string | Uint8Array;
  /** For the whole exchange, redirects and body included. */
  readonly timeoutMs?: number;
  /** A redirect is then the response, and is not followed. */
  readonly keepsRedirect?: boolean;
  /** The hosts that a credential in the request is bound to. They narrow the allowed ones, redirects too. */
  readonly confinedTo?: readonly HostList[];
}

/** Any status is a response: what counts as a failure is for the caller to say. */
export interface OutboundResponse {
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  readonly contentType: string;
  readonly bytes: Buffer;
  /** In the charset that the response declares, by default UTF-8. */
  text(): string;
}

export interface OutboundPolicy {
  readonly allowed: HostList;
  /** Whether errors name the host. It may come from a record that the caller cannot read. */
  readonly namesHosts: boolean;
  readonly mostMs: number;
  readonly signal?: AbortSignal;
  /** Called once the request has passed every check, just before its first byte leaves. */
  beforeSending(description: string): Promise<void>;
}

interface Hop {
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  readonly body?: string | Uint8Array;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

// No error here holds a path, a query or a header's value: credentials travel in those.
const failed = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('REQUEST_FAILED', message, { hint });

const hostOf = (url: URL, { namesHosts }: OutboundPolicy): string => (namesHosts ? url.host : 'its host');

function admit(text: string, base: URL | undefined, request: OutboundRequest, policy: OutboundPolicy): URL {
  const subject = base ? 'The redirect' : 'The request';
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw failed(`${subject} has no http:// or https:// address.`);
  if (!policy.allowed.includes(url)) {
    throw new ModelwrightError('FORBIDDEN', `${subject} was not sent: ${hostOf(url, policy)} is not an allowed host.`, {
      hint: 'The owner allows hosts with --allow-outbound or MODELWRIGHT_ALLOW_OUTBOUND.',
    });
  }
  if (request.confinedTo?.some((hosts) => !hosts.includes(url))) {
    const message = `${subject} was not sent: it holds a credential that is not bound to ${hostOf(url, policy)}.`;
    throw new ModelwrightError('FORBIDDEN', message);
  }
  if (url.username || url.password) throw failed(`${subject} has credentials in its address. Send them in a header.`);
  return url;
}

function firstHop(request: OutboundRequest, policy: OutboundPolicy): Hop {
  const url = admit(request.url, undefined, request, policy);
  const [method, body] = [request.method.toUpperCase(), request.body?.length ? request.body : undefined];
  if (!METHODS.includes(method)) throw failed(`The method must be one of ${METHODS.join(', ')}.`);
  if (body && (method === 'GET' || method === 'HEAD')) throw failed(`A ${method} request cannot have a body.`);
  if (body && Buffer.byteLength(body) > OUTBOUND_LIMITS.bodyBytes)
    throw overLimit('The body of the request has too many bytes', OUTBOUND_LIMITS.bodyBytes);
  const headers = new Headers();
  for (const [name, value] of request.headers ?? []) {
    try {
      headers.append(name, value);
    } catch {
      throw failed(`The header ${quote(name)} holds a character that HTTP does not allow.`);
    }
  }
  return { url, method, headers, body };
}

/** Follows a redirect as browsers do, except that another origin gets no headers: any of them may be a credential. */
function nextHop({ url: from, method, headers, body }: Hop, status: number, url: URL): Hop {
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST';
  const kept = [...headers].filter(([name]) =>
    name.startsWith('content-') ? !becomesGet : name === 'accept' || url.origin === from.origin,
  );
  return { url, headers: new Headers(kept), ...(becomesGet ? { method: 'GET' } : { method, body }) };
}

function decode(bytes: Buffer, contentType: string): string {
  try {
    return new TextDecoder(new MIMEType(contentType).params.get('charset') ?? undefined).decode(bytes);
  } catch {
    // The type is missing or malformed, or its charset unknown.
    return new TextDecoder().decode(bytes);
  }
}

async function readResponse({ status, statusText, headers, body }: Response): Promise<OutboundResponse> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of body ?? []) {
    size += part.length;
    if (size > OUTBOUND_LIMITS.bodyBytes)
      throw failed(overLimit('The response has too many bytes', OUTBOUND_LIMITS.bodyBytes).message);
    parts.push(part);
  }
  const [bytes, contentType] = [Buffer.concat(parts), headers.get('content-type') ?? ''];
  return { status, statusText, headers, contentType, bytes, text: () => decode(bytes, contentType) };
}

/** Such as ECONNREFUSED. The message beside it would hold the address. */
function codeOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error && 'code' in cause ? ` (${cause.code})` : '';
}

/** As in Mendix, a status of 400 or more is an error. */
export function requireSuccess(response: OutboundResponse): OutboundResponse {
  if (response.status < 400) return response;
  throw failed(`The service answered with status ${response.status}.`);
}

/** The only way out for microflows and flows. */
export async function sendRequest(request: OutboundRequest, policy: OutboundPolicy): Promise<OutboundResponse> {
  let hop = firstHop(request, policy);
  await policy.beforeSending(`a ${hop.method} request${policy.namesHosts ? ` to ${hop.url.host}` : ''}`);
  const timeoutMs = Math.ceil(Math.min(request.timeoutMs ?? OUTBOUND_LIMITS.defaultTimeoutMs, policy.mostMs));
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, timeoutMs);
  policy.signal?.addEventListener('abort', abort);
  try {
    for (let redirects = 0; redirects <= OUTBOUND_LIMITS.redirects; redirects++) {
      const { url, ...parts } = hop;
      const response = await fetch(url, { ...parts, redirect: 'manual', signal: stop.signal });
      const location = REDIRECTS.includes(response.status) ? response.headers.get('location') : null;
      if (location === null || request.keepsRedirect) return await readResponse(response);
      await response.body?.cancel();
      hop = nextHop(hop, response.status, admit(location, url, request, policy));
    }
    throw failed(`The request was redirected more than ${OUTBOUND_LIMITS.redirects} times.`);
  } catch (error) {
    if (error instanceof ModelwrightError) throw error;
    const fate = stop.signal.aborted ? `got no whole answer within ${timeoutMs / 1000} s` : `failed${codeOf(error)}`;
    throw failed(`The request to ${hostOf(hop.url, policy)} ${fate}.`);
  } finally {
    clearTimeout(timer);
    policy.signal?.removeEventListener('abort', abort);
  }
}
