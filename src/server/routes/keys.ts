import { ModelwrightError } from '../../common/errors.js';
import type { KeySummary } from '../../identity/index.js';
import { createKey, listKeys, revokeKey } from '../../identity/index.js';
import type { Session } from '../../records/index.js';
import type { KeyedRequest } from '../../run/index.js';
import type { CallContext } from '../../tools/context.js';
import { checkKey } from '../../tools/idempotency.js';
import { readKeyRequest } from '../../tools/key-request.js';
import type { Serving } from '../mcp.js';
import { json, refusal } from '../responses.js';
import type { GuardedRoute } from './route.js';

const STATUS: Readonly<Record<string, number>> = {
  FORBIDDEN: 403,
  READ_ONLY: 403,
  NOT_FOUND: 404,
  INVALID_ARGUMENT: 400,
  LIMIT_EXCEEDED: 400,
  IDEMPOTENCY_KEY_REUSED: 422,
  OUTCOME_UNKNOWN: 503,
};
const NO_STORE = { 'cache-control': 'no-store' };

const toJson = ({ createdAt, expiresAt, madeBy, madeWith, ...key }: KeySummary): object => ({
  ...key,
  created_at: createdAt,
  expires_at: expiresAt,
  made_by: madeBy,
  made_with: madeWith,
});

async function create(session: Session, body: unknown): Promise<object> {
  const { caller } = session;
  const { user = caller.kind === 'user' ? caller.name : undefined, ...request } = readKeyRequest(body);
  if (user === undefined) throw new ModelwrightError('INVALID_ARGUMENT', 'The owner has no keys: name a user.');
  return toJson(await createKey(session, { ...request, user }));
}

async function respond(status: number, work: () => Promise<object>): Promise<Response> {
  try {
    return json({ success: true, data: await work() }, status, NO_STORE);
  } catch (error) {
    const refused = error instanceof ModelwrightError ? STATUS[error.code] : undefined;
    if (!(error instanceof ModelwrightError) || refused === undefined) throw error;
    const body = error.toJSON();
    return refusal(refused, body.code === 'INVALID_ARGUMENT' ? { ...body, code: 'VALIDATION_ERROR' } : body);
  }
}

export function keyRoutes({ runtime, dispatcher }: Serving): { all: GuardedRoute; one: GuardedRoute } {
  const write = async (
    { caller, idempotencyKey: key }: CallContext,
    call: Pick<KeyedRequest, 'tool' | 'args'>,
    work: (session: Session) => Promise<object>,
  ): Promise<object> => {
    if (dispatcher.readOnly) throw new ModelwrightError('FORBIDDEN', 'This server is read-only.');
    if (key === undefined) return runtime.write(caller, work);
    return runtime.once({ ...call, key: checkKey(key), caller }, (keyed) => keyed.write(caller, work));
  };
  return {
    all: {
      methods: ['GET', 'POST'],
      isForScripts: true,
      handle: (c, body, context) =>
        c.req.method === 'POST'
          ? respond(201, () =>
              write(context, { tool: 'POST /api/v1/keys', args: body ?? {} }, (session) => create(session, body)),
            )
          : respond(200, async () => (await runtime.read(context.caller, listKeys)).map(toJson)),
    },
    one: {
      methods: ['DELETE'],
      handle(c, _body, context) {
        const id = c.req.param('id') ?? '';
        const revoke = async (session: Session): Promise<object> => toJson(await revokeKey(session, id));
        return respond(200, () => write(context, { tool: 'DELETE /api/v1/keys', args: { id } }, revoke));
      },
    },
  };
}
