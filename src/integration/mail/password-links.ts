import { randomUUID } from 'node:crypto';
import { ModelwrightError } from '../../common/errors.js';
import { readMailAddress } from '../../common/mail-address.js';
import { quote } from '../../common/text.js';
import { enqueue, failForGood, type JobKind } from '../../jobs/index.js';
import type { Session, User } from '../../records/index.js';
import { accountById, accountByName, userWhoMaySignIn } from '../../sign-in/accounts.js';
import { SIGN_IN_LIMITS } from '../../sign-in/limits.js';
import {
  isSupported,
  issuePasswordLink,
  type NewPasswordLink,
  type PlannedLink,
  planPasswordLink,
  reservePasswordLink,
} from '../../sign-in/links.js';
import { trustedAddressesOf, usersWithAddress } from '../../sign-in/sso/address-owner.js';
import { useAllowance } from '../../sign-in/throttle.js';
import { writeApart } from '../delivery.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';
import type { Message } from './message.js';

// The job holds no link. It makes one as it sends, and the workspace keeps only that link's hash.

interface LinkMail {
  readonly link: PlannedLink;
  /** From the server's settings, never from a request. */
  readonly baseUrl: string;
  readonly reservedHash: string;
}

const addressOf = async (session: Session, user: User): Promise<string | undefined> =>
  (await trustedAddressesOf(session, user)).map(readMailAddress).find(Boolean);

const noAddress = ({ name }: User): ModelwrightError =>
  new ModelwrightError('INVALID_ARGUMENT', `The user ${quote(name)} has no mail address that can be trusted.`, {
    hint: "An Email or a Name counts once the owner, or an administrator who manages the user's roles, has written it.",
  });

async function enqueueLink(session: Session, link: PlannedLink, baseUrl: string): Promise<string | undefined> {
  const payload: LinkMail = { link, baseUrl, reservedHash: await reservePasswordLink(session, link) };
  return enqueue(session, { kind: 'password link', title: `Password link for the user ${link.userId}`, payload });
}

/** Mails a link in place of giving it to its maker. */
export async function mailPasswordLink(
  session: Session,
  baseUrl: string | undefined,
  request: NewPasswordLink,
): Promise<{ user: string; job?: string; expiresAt: string }> {
  if (!baseUrl) {
    const hint = 'Use "user password-link --send --public-url URL", or call a server over HTTP.';
    throw new ModelwrightError('NOT_CONFIGURED', "A link that is mailed needs the server's address.", { hint });
  }
  const { user, link } = await planPasswordLink(session, request);
  if (!(await addressOf(session, user))) throw noAddress(user);
  const job = await enqueueLink(session, link, baseUrl);
  return { user: user.name, job, expiresAt: new Date(link.expiresAt).toISOString() };
}

/** Takes a user's name or address from the sign-in page. The look-up is a job, so the answer and its time tell nothing. */
export async function requestPasswordLink(session: Session, baseUrl: string, typed: string): Promise<void> {
  const payload = { typed, baseUrl, expiresAt: Date.now() + SIGN_IN_LIMITS.forgottenLinkMs };
  await enqueue(session, { kind: 'password request', title: 'Request for a password link', payload });
}

export const passwordRequestJobs: JobKind<{ typed: string; baseUrl: string; expiresAt: number }> = {
  queue: () => ({ parallelism: 1 }),
  async run({ session }, { payload: { typed, baseUrl, expiresAt } }) {
    const named = await accountByName(session, typed);
    const ids = named ? [named.id] : (await usersWithAddress(session, typed)).map(({ id }) => id);
    for (const userId of ids) {
      const user = await userWhoMaySignIn(session, userId);
      // Someone who was given only a key, or single sign-on, must not gain a password this way.
      if (!user || !(await accountById(session, userId))?.passwordHash || !(await addressOf(session, user))) continue;
      const counters = SIGN_IN_LIMITS.forgottenLinks.map((one) => ({ ...one, id: `links ${one.windowMs} ${userId}` }));
      const link = { userId, makerId: null, keyId: null, removesSecondFactor: false, expiresAt, isRequested: true };
      if (await useAllowance(session, counters)) await enqueueLink(session, link, baseUrl);
    }
  },
};

function messageOf({ link, baseUrl }: LinkMail, user: User, address: string, url: string): Message {
  const until = `${new Date(link.expiresAt).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const paragraphs = [
    `You can choose a password for the account ${user.name} at this address:`,
    url,
    `It works once, until ${until}. Do not pass it on.`,
    ...(link.isRequested ? ['If you did not ask for it, you need do nothing. Your password stays as it is.'] : []),
  ];
  return {
    to: [{ name: '', address }],
    cc: [],
    bcc: [],
    replyTo: [],
    subject: `Your password for ${new URL(baseUrl).host}`,
    text: `${paragraphs.join('\n\n')}\n`,
    headers: [{ key: 'Auto-Submitted', value: 'auto-generated' }],
    attachments: [],
  };
}

export const passwordLinkJobs: JobKind<LinkMail> = {
  onlySends: true,
  retry: DELIVERY_LIMITS.mailRetry,
  timeMs: DELIVERY_LIMITS.mailMs,
  queue: () => ({ parallelism: 1 }),
  async run(run, { payload }) {
    const [{ session }, { link, baseUrl, reservedHash }] = [run, payload];
    const user = await userWhoMaySignIn(session, link.userId);
    if (!user || link.expiresAt <= Date.now() || !(await isSupported(session, link, user))) {
      const message = 'The link has expired, its user cannot sign in, or its maker has lost the right to it.';
      throw failForGood(new ModelwrightError('FORBIDDEN', message));
    }
    const address = await addressOf(session, user);
    if (!address) throw failForGood(noAddress(user));
    const { deliver, serverFor } = await import('./smtp.js');
    const server = serverFor(run, [address]);
    let url: string | undefined;
    const store = async (apart: Session): Promise<void> => {
      url = await issuePasswordLink(apart, baseUrl, link, reservedHash);
    };
    if (!(await writeApart(run, store))) throw new ModelwrightError('BUSY', 'The link could not be stored.');
    if (!url) throw failForGood(new ModelwrightError('CONFLICT', 'A new password or a newer link has ended the link.'));
    // A server may quote the message when it refuses it.
    run.secrets.use(new URL(url).hash.slice(1));
    // Each attempt has another link, so a receiver must not take it for a repeat.
    const envelope = { id: randomUUID(), date: run.now(), recipients: [address] };
    await deliver(run, server, messageOf(payload, user, address, url), envelope);
  },
};
