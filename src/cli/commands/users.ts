import { type Command, InvalidArgumentError, Option } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { DEFAULT_SCOPES, SCOPES } from '../../common/scopes.js';
import type { UserPreferences } from '../../common/user-preferences.js';
import {
  addUser,
  blockUser,
  createKey,
  type Identity,
  linkIdentity,
  listKeys,
  listUsers,
  revokeKey,
  setPreferences,
  unlinkIdentity,
} from '../../identity/index.js';
import type { Session } from '../../records/index.js';
import { baseUrlOf } from '../../server/addresses.js';
import { DEFAULT_HOST, DEFAULT_PORT } from '../../server/http-defaults.js';
import type { NewPasswordLink } from '../../sign-in/links.js';
import { withVariable } from '../environment.js';
import { collectList, globalsOf, owner } from '../globals.js';
import { withRuntime } from '../open.js';
import { print, printJson, printTable } from '../output.js';

/** Does one thing as the owner, and prints its result as JSON or for a person. */
export async function administer<T>(
  command: Command,
  mode: 'read' | 'write',
  work: (session: Session) => Promise<T>,
  show: (result: T) => void,
): Promise<void> {
  const globals = globalsOf(command);
  const result = await withRuntime(globals, 'existing', (runtime) => runtime[mode](owner(), work));
  (globals.json ? printJson : show)(result);
}

type Assignment = [field: string, value: string];

function collectAssignment(text: string, earlier: readonly Assignment[] = []): Assignment[] {
  const cut = text.indexOf('=');
  if (cut < 1) throw new InvalidArgumentError('Write it as Field=value.');
  return [...earlier, [text.slice(0, cut), text.slice(cut + 1)]];
}

interface PreferenceOptions {
  readonly timezone?: string;
  readonly language?: string;
}

const withPreferences = (command: Command): Command =>
  command
    .option('--timezone <zone>', "the user's own zone, such as Europe/Berlin, or none")
    .option('--language <code>', "the user's own language, such as nl_NL, or none");

const orNone = (text: string | undefined): string | null | undefined => (text === 'none' ? null : text);
const preferencesIn = ({ timezone, language }: PreferenceOptions): UserPreferences => ({
  timeZone: orNone(timezone),
  language: orNone(language),
});

export function registerUsers(program: Command): void {
  const user = program.command('user').description("add, change, list and block the application's users");
  withPreferences(user.command('add'))
    .description('add a user')
    .argument('<name>')
    .requiredOption('--role <roles...>', 'user roles of the model', collectList)
    .option('--entity <name>', 'an entity that extends System.User (default: Administration.Account)')
    .option('--set <field=value>', "a further field of the user's record; may be repeated", collectAssignment)
    .action(
      (
        name: string,
        options: { role: string[]; entity?: string; set?: Assignment[] } & PreferenceOptions,
        command: Command,
      ) => {
        const { role: roles, entity, set = [] } = options;
        const add = async (session: Session): Promise<object> => {
          const added = { name, roles, entity, data: Object.fromEntries(set), ...preferencesIn(options) };
          return { id: await addUser(session, added), name, roles };
        };
        return administer(command, 'write', add, () =>
          print(`Added the user ${name}, with the roles: ${roles.join(', ')}.`),
        );
      },
    );
  withPreferences(user.command('set'))
    .description("set a user's zone or language")
    .argument('<name>')
    .action((name: string, options: PreferenceOptions, command: Command) => {
      if (options.timezone === undefined && options.language === undefined)
        throw new ModelwrightError('INVALID_ARGUMENT', 'Give --timezone, --language or both.');
      return administer(
        command,
        'write',
        (session) => setPreferences(session, name, preferencesIn(options)),
        ({ timeZone = "the application's", language = "the application's" }) =>
          print(`The user ${name} has these settings. Time zone: ${timeZone}. Language: ${language}.`),
      );
    });
  user
    .command('list')
    .description('list the users')
    .action((_options: unknown, command: Command) =>
      administer(command, 'read', listUsers, (users) => {
        const rows = users.map(({ id, name, entity, roles, enabled, timeZone, language }) => {
          return {
            Id: id,
            Name: name,
            Entity: entity,
            Status: enabled ? 'active' : 'blocked',
            Roles: roles.join(', '),
            ...(users.some((one) => one.timeZone) && { 'Time zone': timeZone }),
            ...(users.some((one) => one.language) && { Language: language }),
          };
        });
        printTable(rows, 'user');
      }),
    );
  user
    .command('revoke')
    .description("block a user, which stops the user's keys and sessions; nothing is deleted")
    .argument('<name>')
    .action((name: string, _options: unknown, command: Command) => {
      const block = async (session: Session): Promise<object> => ({
        id: await blockUser(session, name),
        name,
        enabled: false,
      });
      return administer(command, 'write', block, () => print(`Blocked the user ${name}.`));
    });
  registerLinks(user);
  registerIdentities(user);
}

type LinkFlags = Omit<NewPasswordLink, 'user'> & { publicUrl: string; send?: boolean };

function registerLinks(user: Command): void {
  const loadLinks = () => import('../../sign-in/links.js');
  const ownUrl = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;
  // Only the link goes to stdout, so that a script can capture it.
  const show = (advice: string, url: string): void => {
    log(advice);
    print(url);
  };
  user
    .command('password-link')
    .description('make a link at which a user chooses a password, once')
    .argument('<name>')
    .addOption(withVariable(new Option('--public-url <url>', 'where the user reaches "serve --web"').default(ownUrl)))
    .option('--expires <when>', 'a date, or a duration such as 12h (default: 3d)')
    .option('--remove-second-factor', 'for a user who has lost the phone and the recovery codes')
    .option('--send', 'mail it to the user, and do not show it')
    .action((name: string, { publicUrl, send, ...options }: LinkFlags, command: Command) => {
      const [base, request] = [baseUrlOf(publicUrl), { ...options, user: name }];
      if (send) {
        const given = command.getOptionValueSource('publicUrl') === 'default' ? undefined : base;
        const mail = async (session: Session) =>
          (await import('../../integration/mail/password-links.js')).mailPasswordLink(session, given, request);
        return administer(command, 'write', mail, ({ job }) =>
          print(`A server will mail the link, as the job ${job}.`),
        );
      }
      return administer(
        command,
        'write',
        async (session) => (await loadLinks()).createPasswordLink(session, base, request),
        ({ url, expiresAt }) => show(`Give this link to ${name} alone. It works once, until ${expiresAt}.`, url),
      );
    });
  user
    .command('owner-link')
    .description('make a link that opens "serve --web" on this machine as the owner, once')
    .option('--url <url>', 'where the server listens', ownUrl)
    .action(({ url }: { url: string }, command: Command) =>
      administer(
        command,
        'write',
        async (session) => ({ url: await (await loadLinks()).createOwnerLink(session, baseUrlOf(url)) }),
        (made) => show('This link works once, for an hour, in a browser on this machine.', made.url),
      ),
    );
}

function registerIdentities(user: Command): void {
  const withIdentity = (command: Command): Command =>
    command
      .requiredOption('--issuer <url>', "exactly as in the tokens' iss")
      .requiredOption('--subject <text>', "the tokens' sub");
  withIdentity(user.command('link'))
    .description("let a provider's subject sign in, and its tokens act, as a user")
    .argument('<name>')
    .action((name: string, identity: Identity, command: Command) => {
      const link = (session: Session): Promise<object> =>
        linkIdentity(session, name, identity).then(() => ({ name, ...identity }));
      return administer(command, 'write', link, () => print(`Linked ${identity.subject} to the user ${name}.`));
    });
  withIdentity(user.command('unlink'))
    .description("make an OAuth subject's tokens fail, and revoke the keys made with them")
    .action((identity: Identity, command: Command) => {
      const unlink = async (session: Session): Promise<object> => {
        if (await unlinkIdentity(session, identity)) return identity;
        throw new ModelwrightError('NOT_FOUND', 'That subject is linked to no user.');
      };
      return administer(command, 'write', unlink, () => print(`Unlinked ${identity.subject}.`));
    });
}

export function registerKeys(program: Command): void {
  const key = program.command('key').description('create, list and revoke the keys that HTTP clients use');
  key
    .command('create')
    .description('make a key that acts as a user; it is shown once')
    .requiredOption('--user <name>', 'whose rights the key has')
    .option('--scope <scopes...>', `any of ${SCOPES.join(', ')} (default: ${DEFAULT_SCOPES.join(', ')})`, collectList)
    .option('--expires <when>', 'a date such as 2030-01-31, or a duration such as 90d or 12h (default: never)')
    .option('--name <label>', 'what the key is for')
    .action(
      (
        { scope: scopes, ...options }: { user: string; scope?: string[]; expires?: string; name?: string },
        command: Command,
      ) =>
        administer(
          command,
          'write',
          (session) => createKey(session, { ...options, scopes }),
          (made) => {
            // Only the key goes to stdout, so that a script can capture it.
            log(
              `Made ${made.id} for ${made.user} (${made.scopes.join(', ')}). Copy the key now: it is not shown again.`,
            );
            print(made.key);
          },
        ),
    );
  key
    .command('list')
    .description('list the keys, without their secrets')
    .action((_options: unknown, command: Command) =>
      administer(command, 'read', listKeys, (keys) => {
        const rows = keys.map(({ id, prefix, user, name, status, expiresAt, scopes, madeBy }) => {
          return {
            Id: id,
            Prefix: prefix,
            User: user,
            Name: name,
            Status: status,
            Expires: expiresAt,
            Scopes: scopes.join(', '),
            'Made by': madeBy,
          };
        });
        printTable(rows, 'key');
        for (const { id, reason } of keys) if (reason) print(`${id} is suspended. ${reason}`);
      }),
    );
  key
    .command('revoke')
    .description('revoke a key, from its next call on')
    .argument('<key>', "the key's id or prefix, or the key itself")
    .action((reference: string, _options: unknown, command: Command) =>
      administer(
        command,
        'write',
        (session) => revokeKey(session, reference),
        ({ id }) => print(`Revoked ${id}.`),
      ),
    );
}
