import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import { SCOPES } from '../../common/scopes.js';
import { createKey, keyList, revokeKey, userList } from '../../identity/index.js';
import type { PagedList, Session } from '../../records/index.js';
import { type PageRequest, readPage } from '../../records/index.js';
import { cursor, offset } from '../data/shared.js';
import { leadingThatFit } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';

/** None of these names can hold a NUL, which PostgreSQL would refuse with an error of its own. */
const name = z
  .string()
  .max(LIMITS.nameLength)
  .refine((text) => !text.includes('\0'), 'must not contain the NUL character');

/** Returns as many items as fit in a reply. */
async function pageOf<Item>(
  session: Session,
  request: PageRequest,
  noun: string,
  list: PagedList<Item>,
): Promise<object> {
  const { items, total, rest } = await readPage(session, { ...request, limit: LIMITS.pageSize }, () => list);
  const shown = leadingThatFit(items);
  return { [noun]: shown, totalCount: total, ...(await rest(shown.length)) };
}

export const createKeyTool = defineTool({
  name: 'create_key',
  title: 'Create a key',
  toolset: 'admin',
  scope: 'admin',
  effect: 'adds',
  description:
    'Makes a key that acts as a user, and shows it this once. It never outlives or outranks the key that makes it.',
  input: argumentsOf({
    user: name.describe("A user's name"),
    name: name.optional().describe('What the key is for'),
    scopes: z.array(z.enum(SCOPES)).optional().describe('Default: data:read, data:write, actions:execute'),
    expires: z.string().optional().describe('An ISO date or time, or a duration such as 90d or 12h'),
  }),
  handle: (request, { runtime, caller }) => runtime.write(caller, (session) => createKey(session, request)),
});

export const listKeysTool = defineTool({
  name: 'list_keys',
  title: 'List keys',
  toolset: 'admin',
  scope: 'admin',
  effect: 'reads',
  description: 'Lists the keys with their users, scopes and status, without their secrets.',
  input: argumentsOf({ cursor, offset }),
  handle: (request, { runtime, caller }) =>
    runtime.read(caller, (session) => pageOf(session, request, 'keys', keyList(session))),
});

export const revokeKeyTool = defineTool({
  name: 'revoke_key',
  title: 'Revoke a key',
  toolset: 'admin',
  scope: 'admin',
  effect: 'destroys',
  description: 'Revokes a key, and all keys that were made with it, from their next call on.',
  input: argumentsOf({ id: name.describe("The key's id or prefix, or the key itself") }),
  handle: ({ id }, { runtime, caller }) => runtime.write(caller, (session) => revokeKey(session, id)),
});

export const listUsersTool = defineTool({
  name: 'list_users',
  title: 'List users',
  toolset: 'admin',
  scope: 'admin',
  effect: 'reads',
  description: "Lists the application's users with their roles. The record tools add and change them.",
  input: argumentsOf({ cursor, offset }),
  handle: (request, { runtime, caller }) =>
    runtime.read(caller, (session) => pageOf(session, request, 'users', userList(session))),
});

export const createPasswordLinkTool = defineTool({
  name: 'create_password_link',
  title: 'Create a password link',
  toolset: 'admin',
  scope: 'admin',
  effect: 'adds',
  description: 'Makes a one-time link at which a user sets a password for the web application.',
  input: argumentsOf({
    user: name.describe("A user's name"),
    expires: z.string().optional().describe('Default: 3d'),
    removeSecondFactor: z.boolean().optional(),
    send: z.boolean().optional().describe('Mail it to the user'),
  }),
  async handle({ send, ...request }, { runtime, caller }) {
    const base = runtime.settings.server.url;
    if (send) {
      const { mailPasswordLink } = await import('../../integration/mail/password-links.js');
      return runtime.write(caller, (session) => mailPasswordLink(session, base, request));
    }
    const { createPasswordLink } = await import('../../sign-in/links.js');
    const link = await runtime.write(caller, (session) => createPasswordLink(session, base ?? '', request));
    return base ? link : { ...link, note: "Put the server's address in front of url." };
  },
});
