import { hash, timingSafeEqual } from 'node:crypto';
import { ModelwrightError } from '../../common/errors.js';
import { DEFAULT_SCOPES } from '../../common/scopes.js';
import { type Caller, localOwner } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { API_MCP_PATH, MCP_PATH, requireSecureUrl } from '../addresses.js';
import type { GuardOptions, OAuthOptions } from '../options.js';
import { type HttpContext, refusal } from '../responses.js';
import { challenge, insufficientScope } from './challenge.js';
import { isDirectlyLocal } from './client.js';
import type { TokenVerifier } from './oauth.js';

/** A `credential` stands in for the one in the request's headers. */
export type Authenticate = (c: HttpContext, credential?: string) => Promise<Caller | Response>;

/** After this long the caller is authenticated again, because its access may have ended while a slow body arrived. */
export const CALLER_HOLDS_MS = 250;

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

const loadAgents = () => import('../../sign-in/grants/authenticate.js');

const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

/** Returns the request's credential, or '' if its header has a form that we do not know. */
export function presented({ req }: HttpContext): string | undefined {
  const authorization = req.header('authorization');
  return req.header('x-api-key') ?? (authorization && (/^(?:Bearer|ApiKey) +(\S+)$/i.exec(authorization)?.[1] ?? ''));
}

/**
 * Returns the valid audiences. They never come from the Host header, which the holder of another server's token could
 * choose.
 */
function audiencesOf({ issuer, audience, jwks }: OAuthOptions, baseUrl: string | undefined): string[] {
  for (const url of [issuer, jwks ?? issuer]) requireSecureUrl(url);
  if (audience !== undefined) return [audience];
  if (baseUrl !== undefined) return [baseUrl + MCP_PATH, baseUrl + API_MCP_PATH];
  throw new ModelwrightError(
    'INVALID_ARGUMENT',
    'OAuth needs the public URL of this server, or the audience of its tokens.',
  );
}

export const methodsOf = ({ ownerToken, oauth, web, insecureLocal }: GuardOptions): string[] => [
  'key',
  ...(ownerToken ? ['owner-token'] : []),
  ...(oauth || web ? ['oauth'] : []),
  ...(insecureLocal ? ['insecure-local'] : []),
];

/**
 * Returns a function that gives a request's caller or its refusal. `ownUrl` is the server's URL, if that is configured.
 */
export function authenticator(
  runtime: Runtime,
  { ownerToken, insecureLocal, oauth, web, publicUrl }: GuardOptions,
  { ownUrl, baseOf }: { ownUrl: string | undefined; baseOf(c: HttpContext): string },
): Authenticate {
  const [owner, ownerDigest] = [localOwner(), ownerToken ? digest(ownerToken) : undefined];
  const ownerByToken: Caller = { ...owner, kind: 'owner', byToken: true };
  const audiences = oauth ? audiencesOf(oauth, ownUrl) : [];
  let verifier: Promise<TokenVerifier> | undefined;
  let agents: ReturnType<typeof loadAgents> | undefined;
  const isAgentsToken = (secret: string): boolean => web === true && secret.startsWith('mwa_');
  const resource = publicUrl && ownUrl + MCP_PATH;

  const agentOf = async (token: string): Promise<Caller | undefined> => {
    agents ??= loadAgents();
    const { authenticateAgent } = await agents;
    return runtime.lookUp((connection, schema) => authenticateAgent(connection, schema, token, resource));
  };
  const callerOf = (secret: string): Caller | Promise<Caller | undefined> => {
    if (ownerDigest && timingSafeEqual(digest(secret), ownerDigest)) return ownerByToken;
    if (isAgentsToken(secret)) return agentOf(secret);
    if (!oauth || !JWT.test(secret)) return runtime.authenticate(secret);
    verifier ??= import('./oauth.js').then(({ TokenVerifier }) => new TokenVerifier(oauth, audiences));
    return verifier.then((loaded) => loaded.callerOf(runtime, secret));
  };
  const failureOf = (secret: string): string => {
    if (isAgentsToken(secret))
      return 'The token is expired or revoked, or is not for this server. Refresh it, or sign in again.';
    return oauth && JWT.test(secret)
      ? 'The token is expired, is not for this server, or has a subject that is linked to no active user.'
      : 'The key is unknown, revoked or expired, its user is blocked, or its maker has lost the right to it. The owner sees which with: modelwright key list';
  };
  const guidance = (c: HttpContext) => ({ baseUrl: baseOf(c), scopes: DEFAULT_SCOPES });

  return async (c, secret = presented(c)) => {
    if (secret === undefined && insecureLocal && isDirectlyLocal(c)) return owner;
    const caller = secret ? await callerOf(secret) : undefined;
    if (caller?.scopes.length === 0)
      return insufficientScope(c, 'The token has none of the scopes that this server knows.', guidance(c));
    if (caller) return caller;
    const error = {
      code: 'UNAUTHENTICATED',
      message: secret ? failureOf(secret) : `This server needs a key${web ? ', or a sign-in by OAuth' : ''}.`,
      hint: 'Send "Authorization: Bearer KEY". The owner makes one with: modelwright key create --user NAME',
    };
    return refusal(
      401,
      error,
      challenge(c, secret ? 'invalid_token' : undefined, oauth || web ? guidance(c) : undefined),
    );
  };
}
