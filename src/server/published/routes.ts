import { extend } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { jsonSizeError } from '../../common/json-size.js';
import type { Caller } from '../../core/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { BoundOperation, BoundService } from '../../mdl/published/bound.js';
import type { Session } from '../../records/index.js';
import { checkKey } from '../../tools/idempotency.js';
import { Refused } from '../files/refusal.js';
import { CALLER_HOLDS_MS } from '../guards/authenticate.js';
import { isFromOwnPage } from '../guards/origin.js';
import { SlowBodies } from '../guards/slow-bodies.js';
import { clientName } from '../mcp.js';
import { type HttpContext, idempotencyKeyOf, refusal, wrongMethod } from '../responses.js';
import { callOnce, callOperation, isRead, type OperationCall } from './call-operation.js';
import { headersFor, type Identity, identify, mayCall } from './callers.js';
import { answerDocs, DOCS_SEGMENT } from './docs.js';
import { responseTo } from './failures.js';
import type { RestHost } from './host.js';
import type { Incoming } from './request.js';
import { findRoute, operationFor, partsOf } from './routing.js';
import { requireScope } from './scopes.js';
import { sendReply } from './send-reply.js';

const forbidden = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('FORBIDDEN', message, { hint });

/** `service` is the one that the caller was identified for. */
function operationAt(
  session: Session,
  service: BoundService,
  parts: readonly string[],
  method: string,
): BoundOperation {
  const route = findRoute(session.schema.domain, parts);
  if (route?.service.element.id !== service.element.id)
    throw new ModelwrightError('BUSY', 'The service has just changed.');
  if (!mayCall(session, route.service)) throw forbidden('None of your roles may call this service.');
  requireScope(session.caller, 'actions:execute');
  if (route.operations.length === 0)
    throw new ModelwrightError('NOT_FOUND', 'The service has no operation at this path.');
  const operation = operationFor(route, method);
  if (!operation) throw new Refused(wrongMethod([...new Set(route.operations.map((one) => one.method))].join(', ')));
  if (operation.kind === 'broken')
    throw new ModelwrightError('UNSUPPORTED', `This operation cannot run. ${operation.reason}`);
  return operation;
}

function checkBody({ req }: HttpContext, operation: BoundOperation, body: Uint8Array): void {
  if ((req.header('content-encoding') ?? 'identity') !== 'identity')
    throw new ModelwrightError('INVALID_ARGUMENT', 'The body must come as it is, with no Content-Encoding.');
  const oversize = operation.arguments.some(({ from }) => from === 'mapping') && jsonSizeError(body);
  if (oversize) throw new Refused(refusal(413, oversize.toJSON()));
}

/** The model's published REST services, and their descriptions. `docs/published-rest.md` describes their requests. */
export class PublishedRoutes {
  readonly #host: RestHost;
  readonly #slowBodies: SlowBodies;

  constructor(host: RestHost) {
    this.#host = host;
    this.#slowBodies = new SlowBodies(host.clientOf);
  }

  /** Undefined if the address lies in no service. */
  async handle(c: HttpContext, domain: Domain): Promise<Response | undefined> {
    const host = this.#host;
    let [caller, name]: [Caller | undefined, string] = [undefined, DOCS_SEGMENT];
    try {
      const url = new URL(c.req.url);
      const address = { url, parts: partsOf(url) };
      if (address.parts[0] === DOCS_SEGMENT) return await answerDocs(host, c, domain, address);
      const service = findRoute(domain, address.parts)?.service;
      if (!service) return undefined;
      name = service.element.name.text;
      const first = await identify(host, c, service, address);
      caller = first.caller;
      if (first.isAmbient && !isFromOwnPage(c, host.baseOf(c)))
        throw forbidden('The request came from a page of another site.');
      const operation = await host.serving.runtime.read(caller, (session) =>
        operationAt(session, service, address.parts, c.req.method),
      );
      const admittedAt = performance.now();
      return await this.#slowBodies.admit(c, () =>
        host.bodies.withBytes(c, async (body) => {
          checkBody(c, operation, body);
          const isStale = performance.now() - admittedAt > CALLER_HOLDS_MS;
          const identity = isStale ? await identify(host, c, service, address) : first;
          return this.#call(c, service, operation, identity, {
            ...address,
            body,
            headers: headersFor(c, identity.isForeign),
          });
        }),
      );
    } catch (error) {
      return responseTo(error, caller, name);
    }
  }

  /** A link or a picture in our own pages makes a GET with the cookie, but only a script can add a header. */
  #ifItActs({ req }: HttpContext, { isAmbient }: Identity): ModelwrightError | undefined {
    if (this.#host.serving.dispatcher.readOnly) return new ModelwrightError('READ_ONLY', 'This server is read-only.');
    if (!isAmbient || !isRead(req.method) || req.header('x-csrf-token') !== undefined) return undefined;
    return forbidden(
      'Without a key, a GET may not change or send anything.',
      'Send a key, or the header X-Csrf-Token.',
    );
  }

  async #call(
    c: HttpContext,
    service: BoundService,
    operation: BoundOperation,
    identity: Identity,
    incoming: Incoming,
  ): Promise<Response> {
    const {
      serving: { runtime, dispatcher },
      files,
    } = this.#host;
    const [{ method }, tool] = [c.req, `rest:${service.element.name.text}`];
    const key = isRead(method) || dispatcher.readOnly ? undefined : idempotencyKeyOf(c);
    const client = identity.caller.client ?? clientName(undefined, c.req.header('user-agent'));
    const context = { runtime, caller: identity.caller, signal: () => c.req.raw.signal };
    const reply = await dispatcher.watch(tool, context, isRead(method), (signal) => {
      const call: OperationCall = {
        caller: extend(identity.caller, { client, tool, signal }),
        method,
        incoming,
        signal,
        operationIn: (session) => operationAt(session, service, incoming.parts, method),
        ifItActs: this.#ifItActs(c, identity),
      };
      return key === undefined
        ? callOperation(runtime, call)
        : callOnce(runtime, call, { key: checkKey(key), tool, operation });
    });
    return sendReply(reply, async (file) => (await files()).send(c, identity.caller, file));
  }
}
