import { isJsonContentType } from '@modelcontextprotocol/server';
import { Hono } from 'hono';
import { LIMITS, overLimit } from '../common/limits.js';
import type { Caller } from '../core/index.js';
import type { CallContext } from '../tools/context.js';
import { toErrorBody } from '../tools/dispatcher.js';
import type { FileAddress, ServerFacts } from '../tools/tool.js';
import { API_MCP_PATH, baseUrlOf, CONSOLE_PATH, MCP_PATH, pathPrefixOf, RESOURCE_METADATA_PATH } from './addresses.js';
import type { FileRoutes } from './files/route.js';
import { type Authenticate, authenticator, CALLER_HOLDS_MS, methodsOf } from './guards/authenticate.js';
import { BodyReader } from './guards/body.js';
import { identifyClient } from './guards/client.js';
import { crossOrigin, preflight } from './guards/cross-origin.js';
import { guardOrigin } from './guards/origin.js';
import { RateLimiter } from './guards/rate-limit.js';
import type { Serving } from './mcp.js';
import type { GuardOptions } from './options.js';
import { publishedServices } from './published/mount.js';
import {
  type Arrival,
  type Environment,
  type HttpContext,
  idempotencyKeyOf,
  json,
  protocolError,
  refusal,
  tooBusy,
  wrongMethod,
} from './responses.js';
import { CONSOLE_FILES, consoleFile, consolePage } from './routes/console.js';
import { discovery, resourceMetadata } from './routes/discovery.js';
import { health, readiness } from './routes/health.js';
import { keyRoutes } from './routes/keys.js';
import { mcpRoute } from './routes/mcp.js';
import { metricsRoute } from './routes/metrics.js';
import type { GuardedRoute } from './routes/route.js';
import { rpcRoute } from './routes/rpc.js';
import { skill } from './routes/skill.js';
import { traceExchange } from './trace.js';
import type { MountWeb } from './web/mount.js';

export interface HttpApp {
  fetch(request: Request, arrival: Arrival): Promise<Response>;
  /** Makes readiness fail, so that a load balancer stops sending requests, and cancels long reads. */
  stop(): void;
  close(): Promise<void>;
}

const ROUTES = {
  mcp: API_MCP_PATH,
  rpc: '/rpc',
  skill: `${API_MCP_PATH}/skill`,
  keys: '/api/v1/keys',
  discovery: '/api/v1/discovery',
  health: '/api/v1/health',
  ready: '/api/v1/ready',
  metrics: '/api/v1/metrics',
};

const ONE_KEY_EACH = 'An Idempotency-Key is for one call. In a batch, give each call its own idempotencyKey argument.';

/**
 * Whether the content type is accepted. A browser may send form types to any site, but always with an Origin header.
 */
function hasAcceptedType({ req }: HttpContext, { isForScripts }: GuardedRoute): boolean {
  const type = req.header('content-type');
  if (type === 'application/json') return true;
  const isCurlsDefault = type === undefined || type === 'application/x-www-form-urlencoded';
  return isJsonContentType(type) || (isForScripts === true && isCurlsDefault && req.header('origin') === undefined);
}

/** Loads what only `--web` needs, if that is on. */
export const loadWeb = async (serving: Serving, { web, sso }: GuardOptions): Promise<MountWeb | undefined> =>
  web ? (await import('./web/mount.js')).prepareWeb(serving, sso) : undefined;

/**
 * The guards run in this order: Host and Origin, the rate limit, the load, authentication, and the size of the body.
 * The dispatcher then applies allowlists and scopes. `listening` is absent where a host application owns the socket.
 */
export function createHttpApp(
  serving: Serving,
  options: GuardOptions,
  mountWeb: MountWeb | undefined,
  listening?: { url: string; tls: boolean },
): HttpApp {
  const { runtime, dispatcher, trace } = serving;
  const { allowHosts = [], allowOrigins = [], trustProxies = [], rateLimit = 0, oauth } = options;
  const publicUrl = options.publicUrl === undefined ? undefined : baseUrlOf(options.publicUrl);
  const baseOf = (c: HttpContext): string => publicUrl ?? new URL(c.req.url).origin;
  const server: ServerFacts = {
    transport: 'http',
    tls: listening?.tls ?? false,
    authentication: methodsOf(options),
    rateLimit,
  };

  const checkOrigin = guardOrigin([...allowHosts, ...[publicUrl, listening?.url].flatMap((url) => url ?? [])]);
  const clientOf = identifyClient(trustProxies);
  const limiter = new RateLimiter(rateLimit, runtime.database);
  const ownUrl = publicUrl ?? listening?.url;
  if (ownUrl) runtime.settings.server.url = ownUrl;
  const authenticate = authenticator(runtime, options, { ownUrl, baseOf });
  const bodies = new BodyReader();
  let fileRoutes: Promise<FileRoutes> | undefined;
  const files = (): Promise<FileRoutes> => {
    fileRoutes ??= import('./files/route.js').then(({ FileRoutes }) => new FileRoutes(serving, authenticate));
    return fileRoutes;
  };
  let [underWay, isStopping] = [0, false];

  const admitted =
    (handle: (c: HttpContext) => Promise<Response> | Response) =>
    async (c: HttpContext): Promise<Response> => {
      const refused = checkOrigin(c) ?? (rateLimit > 0 ? await limiter.spend(clientOf(c), 1) : undefined);
      if (refused) return refused;
      if (Math.max(underWay, dispatcher.metrics.running) >= LIMITS.callsUnderWay) return tooBusy();
      underWay++;
      try {
        return await handle(c);
      } finally {
        underWay--;
      }
    };

  const getOnly =
    (handle: (c: HttpContext) => Promise<Response> | Response) =>
    (c: HttpContext): Promise<Response> | Response =>
      c.req.method === 'GET' || c.req.method === 'HEAD' ? handle(c) : wrongMethod('GET');

  const guarded = (
    route: GuardedRoute,
    { isTraced = false, identify = authenticate } = {},
  ): ((c: HttpContext) => Promise<Response>) =>
    admitted(async (c) => {
      const caller = await identify(c);
      if ('headers' in caller) return caller;
      if (!route.methods.includes(c.req.method)) return wrongMethod(route.methods.join(', '));
      const idempotencyKey = idempotencyKeyOf(c);
      const signal = (): AbortSignal => c.req.raw.signal;
      const fileAddress: FileAddress = async (id, method) => baseOf(c) + (await (await files()).pathFor(c, id, method));
      const contextOf = (caller: Caller): CallContext => ({
        runtime,
        caller,
        server,
        signal,
        idempotencyKey,
        fileAddress,
      });
      if (c.req.method !== 'POST') return route.handle(c, undefined, contextOf(caller));
      const admittedAt = performance.now();
      if (!hasAcceptedType(c, route)) return protocolError(415, -32000, 'Content-Type must be application/json.');
      return await bodies.withJson(c, async (body) => {
        const calls = Array.isArray(body) ? body.length : 1;
        if (calls > LIMITS.messagesPerRequest)
          return refusal(413, overLimit('The request has too many messages', LIMITS.messagesPerRequest).toJSON());
        if (calls > 1 && idempotencyKey !== undefined) return protocolError(400, -32600, ONE_KEY_EACH);
        const current = performance.now() - admittedAt > CALLER_HOLDS_MS ? await identify(c) : caller;
        if ('headers' in current) return current;
        const handle = (): Promise<Response> | Response => route.handle(c, body, contextOf(current));
        return await ((calls > 1 && (await limiter.spend(clientOf(c), calls - 1))) ||
          (trace && isTraced ? traceExchange(trace, body, handle) : handle()));
      });
    });

  const rpcFor = (identify: Authenticate) => guarded(rpcRoute(dispatcher, identify), { isTraced: true, identify });
  const [mcp, keys] = [mcpRoute(serving, baseOf), keyRoutes(serving)];
  const routes = {
    ...ROUTES,
    ...((oauth || options.web) && { oauthProtectedResource: RESOURCE_METADATA_PATH }),
    ...(options.console && { console: CONSOLE_PATH }),
  };
  const app = new Hono<Environment>({ strict: false });
  if (allowOrigins.length > 0) app.use(crossOrigin(allowOrigins, baseOf, admitted(preflight)));
  app.on('ALL', [MCP_PATH, ROUTES.mcp], guarded(mcp, { isTraced: true }));
  app.all(ROUTES.rpc, rpcFor(authenticate));
  app.all(ROUTES.keys, guarded(keys.all));
  app.all(`${ROUTES.keys}/:id`, guarded(keys.one));
  app.on('ALL', [ROUTES.metrics, '/metrics'], guarded(metricsRoute(dispatcher.metrics, serving.runtime)));
  app.all(ROUTES.discovery, admitted(getOnly(() => json(discovery(serving, server, routes)))));
  const markdown = { headers: { 'content-type': 'text/markdown; charset=utf-8' } };
  app.all(ROUTES.skill, admitted(getOnly((c) => new Response(skill(dispatcher, baseOf(c) + ROUTES.mcp), markdown))));
  // Clients take the first, and an owner who names an issuer wants that one used.
  const issuersOf = (c: HttpContext): string[] => [
    ...(oauth ? [oauth.issuer] : []),
    ...(options.web ? [baseOf(c)] : []),
  ];
  for (const suffix of oauth || options.web ? ['', MCP_PATH, API_MCP_PATH] : []) {
    const paths = ['', pathPrefixOf(publicUrl)].map((prefix) => RESOURCE_METADATA_PATH + prefix + suffix);
    const describe = (c: HttpContext): Response =>
      json(resourceMetadata(baseOf(c) + (suffix || MCP_PATH), issuersOf(c)));
    app.on('ALL', [...new Set(paths)], admitted(getOnly(describe)));
  }
  const visitors = mountWeb?.({
    app,
    files,
    serving,
    options,
    bodies,
    admitted,
    authenticate,
    rpcFor,
    baseOf,
    clientOf,
    ownUrl,
  });
  app.on(
    'ALL',
    ['/files', '/files/:id'],
    admitted(async (c) => (await files()).handle(c)),
  );
  if (options.console) {
    app.all(CONSOLE_PATH, admitted(getOnly((c) => consolePage(c, options))));
    for (const [name, type] of Object.entries(CONSOLE_FILES))
      app.all(`${CONSOLE_PATH}/${name}`, admitted(getOnly(() => consoleFile(name, type))));
    app.get(
      '/',
      admitted((c) => c.redirect(`.${CONSOLE_PATH}`)),
    );
  }
  // Load balancers probe often and by IP address, so no guard applies to these routes. They reveal nothing.
  app.on('ALL', [ROUTES.health, '/health', '/healthz'], getOnly(health));
  app.on('ALL', [ROUTES.ready, '/ready', '/readyz'], getOnly(readiness(runtime.database, () => isStopping)));
  const published = publishedServices({ serving, bodies, authenticate, visitors, files, baseOf, clientOf });
  const nothingHere = {
    code: 'NOT_FOUND',
    message: `There is nothing here. MCP is at ${MCP_PATH}; see ${ROUTES.discovery}.`,
  };
  // The model's services get only what no route of ours takes.
  app.notFound(admitted(async (c) => (await published(c)) ?? refusal(404, nothingHere)));
  app.onError((error, c) => {
    if (c.req.raw.signal.aborted) return protocolError(400, -32000, 'The request was cut short.');
    const { code } = toErrorBody(error, 'A request failed');
    // The caller may not be authenticated, so it is not told why the database is unavailable.
    const body = { code, message: 'The server cannot answer at the moment.' };
    return code === 'INTERNAL_ERROR' ? refusal(500, body) : refusal(503, body, { 'retry-after': '1' });
  });

  return {
    async fetch(request, arrival) {
      const response = await app.fetch(request, arrival);
      dispatcher.metrics.countResponse(response.status);
      return response;
    },
    stop() {
      isStopping = true;
      dispatcher.running.cancelLongReads();
    },
    close: mcp.close,
  };
}
