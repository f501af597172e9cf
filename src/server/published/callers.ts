import { DEFAULT_SCOPES } from '../../common/scopes.js';
import { type Caller, GUEST } from '../../core/index.js';
import { findUserById } from '../../identity/index.js';
import { bindService } from '../../mdl/published/bind-service.js';
import type { BoundService } from '../../mdl/published/bound.js';
import { callProgram, newObjectContext, Programs } from '../../microflows/index.js';
import { mayRun, objectsOf } from '../../objects/index.js';
import { callerOf, type Session } from '../../records/index.js';
import { secondFactorOf } from '../../sign-in/second-factor.js';
import { Refused } from '../files/refusal.js';
import { presented } from '../guards/authenticate.js';
import type { HttpContext } from '../responses.js';
import type { RestHost } from './host.js';
import { givesAll, type Incoming, readArguments } from './request.js';

export interface Identity {
  readonly caller: Caller;
  /** A browser would have given this identity to any request, with no script asking for it. */
  readonly isAmbient?: boolean;
  /** The request's credentials are none of ours, so the microflow may see them. */
  readonly isForeign?: boolean;
}

/** How our keys and tokens begin. */
const OWN_CREDENTIAL = /^mw[a-z]_/;

function credentialOf(c: HttpContext): string | undefined {
  const basic = /^Basic +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
  const given = presented(c);
  return (
    given ||
    (basic
      ? Buffer.from(basic, 'base64')
          .toString()
          .replace(/^[^:]*:/, '')
      : given)
  );
}

export const mayCall = (session: Session, { authentication, element }: BoundService): boolean =>
  authentication.admitsGuests || (session.caller.kind !== 'guest' && mayRun(session, element));

export const guestOf = (host: RestHost, c: HttpContext): Caller => ({ ...GUEST, address: host.clientOf(c) });

/** The headers that a microflow may see. */
export function headersFor({ req }: HttpContext, isForeign = false): Headers {
  const hidden = ['cookie', 'proxy-authorization', ...(isForeign ? [] : ['authorization', 'x-api-key'])];
  return new Headers([...req.raw.headers].filter(([name]) => !hidden.includes(name)));
}

/**
 * The microflow runs as a guest, and nothing that it writes is kept. It may have checked no more than a password, so it
 * cannot stand for a user who has a second factor.
 */
async function askMicroflow(
  host: RestHost,
  c: HttpContext,
  { element }: BoundService,
  incoming: Incoming,
): Promise<Caller | undefined> {
  const options = { rollBack: true, signal: c.req.raw.signal };
  const { value } = await host.serving.runtime.run(guestOf(host, c), options, async (run) => {
    const { schema, tx } = run.session;
    const present = schema.domain.model.byId(element.id);
    const call = present?.kind === element.kind && bindService(schema.domain, present).authentication.microflow;
    // A look-up by a token that is missing would find the users who have none.
    if (!call || !givesAll(call, incoming)) return undefined;
    const context = newObjectContext(run);
    const program = Programs.of(schema.domain).get(call.microflow);
    const [named] = objectsOf(await callProgram(context, program, await readArguments(context, call, incoming)));
    const id = named?.hasRow && !named.isCreatedInRun ? named.id : undefined;
    await run.rollBack();
    const user = id === undefined ? undefined : await findUserById(tx, schema, id);
    return user?.enabled && !(await secondFactorOf(run.session, user.id)) ? callerOf(user, DEFAULT_SCOPES) : undefined;
  });
  return value;
}

/** A browser that was asked for Basic would keep the key, and send it with the requests of any site. */
function withBasicChallenge({ req }: HttpContext, refused: Response): Refused {
  const isBrowser =
    req.header('sec-fetch-site') !== undefined || /text\/html,|image\/\*/.test(req.header('accept') ?? '');
  const challenges = ['Basic realm="modelwright"', refused.headers.get('www-authenticate')];
  // Simple clients read only the first.
  if (refused.status === 401 && !isBrowser) refused.headers.set('www-authenticate', challenges.join(', '));
  return new Refused(refused);
}

/** Tries a key or a token, then the service's microflow, then the session. Throws the refusal if none gives a caller. */
export async function identify(
  host: RestHost,
  c: HttpContext,
  service: BoundService | undefined,
  address: Pick<Incoming, 'url' | 'parts'>,
): Promise<Identity> {
  const { admitsGuests = false, takesSession = true, microflow } = service?.authentication ?? {};
  const credential = credentialOf(c);
  // With guests there is no need for the owner's rights, which `--insecure-local` gives a request without a key.
  const byKey = await host.authenticate(c, admitsGuests ? (credential ?? '') : credential);
  if (!('headers' in byKey)) return { caller: byKey, isAmbient: credential === undefined };
  if (byKey.status !== 401 || OWN_CREDENTIAL.test(credential ?? '')) throw withBasicChallenge(c, byKey);
  if (admitsGuests) return { caller: guestOf(host, c), isForeign: true };
  const incoming = { ...address, headers: headersFor(c, true), body: new Uint8Array() };
  const named = service && microflow && (await askMicroflow(host, c, service, incoming));
  if (named) return { caller: named, isForeign: true };
  const signedIn = takesSession && !c.env.isCrossOrigin && (await host.visitors?.identify(c));
  if (signedIn) return { caller: signedIn, isAmbient: true };
  throw withBasicChallenge(c, byKey);
}
