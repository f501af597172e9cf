import { statSync } from 'node:fs';
import { type Command, InvalidArgumentError, type Option } from 'commander';
import type { LogFormat } from '../common/log.js';
import { didYouMean } from '../common/near-name.js';
import {
  DEFAULT_HOST,
  DEFAULT_PORT,
  DEFAULT_RATE_LIMIT,
  DEFAULT_SESSION_IDLE_MINUTES,
  DEFAULT_SESSION_MAX_MINUTES,
  MOST_SESSION_MINUTES,
} from '../server/http-defaults.js';
import { CONSOLE_TOOLSETS, DEFAULT_TOOLSETS, TOOLSETS } from '../tools/toolsets.js';
import { list, option, refuseUnclearSwitches } from './environment.js';
import { collectList, wholeNumber } from './globals.js';
import { type SsoFlags, ssoOptions } from './sso-options.js';

export interface ServeFlags extends SsoFlags {
  readonly http?: true;
  readonly web?: true;
  readonly sessionIdle?: number;
  readonly sessionMax?: number;
  readonly allowDemoPasswords?: true;
  readonly transport?: 'stdio' | 'http';
  readonly toolsets?: string[];
  readonly allowTool?: string[];
  readonly allowResource?: string[];
  readonly readOnly?: true;
  readonly skipStartup?: true;
  readonly worker: boolean;
  readonly logFormat?: LogFormat;
  readonly trace?: string;
  readonly traceMaxChars: number;
  readonly as?: string;
  readonly root?: string;
  readonly console?: true;
  readonly host?: string;
  readonly port?: number;
  readonly allowHost?: string[];
  readonly allowOrigin?: string[];
  readonly publicUrl?: string;
  readonly rateLimit?: number;
  readonly trustProxy?: string[];
  readonly insecureLocal?: true;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly oauthIssuer?: string;
  readonly oauthAudience?: string;
  readonly oauthJwks?: string;
}

function collectToolsets(text: string, earlier?: readonly string[]): string[] {
  const names = collectList(text, earlier).flatMap((name) =>
    name === 'all' ? TOOLSETS : name === 'none' ? [] : [name],
  );
  const unknown = names.find((name) => !TOOLSETS.some((known) => known === name));
  if (unknown === undefined) return names;
  throw new InvalidArgumentError(
    `There is no toolset ${unknown}.${didYouMean(unknown, TOOLSETS)} Choose from ${TOOLSETS.join(', ')}.`,
  );
}

function existingFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new InvalidArgumentError('There is no such folder.');
}

const generalOptions = (): Option[] => [
  option('--http', 'serve over HTTP at /mcp'),
  option('--web', 'also serve the application to people, who sign in (implies --http)'),
  option('--transport <kind>', 'the same choice, spelled out').choices(['stdio', 'http']),
  option(
    '--toolsets <names...>',
    `all, none, or any of ${TOOLSETS.join(', ')} (default: ${DEFAULT_TOOLSETS.stdio} on stdio, ${DEFAULT_TOOLSETS.http} over HTTP)`,
  ).argParser(collectToolsets),
  list('--allow-tool <names...>', 'serve these tools too, even ones that use the files or programs of this machine'),
  list('--allow-resource <uris...>', 'serve these resources too'),
  option('--read-only', 'serve only the tools that change nothing'),
  option('--skip-startup', "do not run the model's after-startup microflow"),
  option('--no-worker', 'run no jobs, and leave them to other servers'),
  option('--log-format <format>', 'default: text on a terminal, else json').choices(['text', 'json']),
  option('--trace <file>', 'append a JSON line for each request and response, without secrets'),
  option('--trace-max-chars <count>', "where a line's payload is cut")
    .argParser(wholeNumber(500, 1_000_000))
    .default(30_000),
];

const stdioOptions = (): Option[] => [
  option('--as <user>', "act with a user's rights instead of the owner's"),
  option('--root <folder>', 'the folder that path arguments must stay in (default: this one)').argParser(
    existingFolder,
  ),
];

const httpOptions = (): Option[] => [
  option('--console', `serve the web console at /console, and turn on the toolsets ${CONSOLE_TOOLSETS.join(', ')}`),
  option('--host <address>', `where to listen (default: ${DEFAULT_HOST})`),
  option('--port <number>', `0 takes any free port (default: ${DEFAULT_PORT})`).argParser(wholeNumber(0, 65_535)),
  list('--allow-host <names...>', 'further host names to accept in Host and Origin headers'),
  list('--allow-origin <origins...>', 'let pages of these origins call the server with a key or a token (CORS)'),
  option('--public-url <url>', 'where clients reach the server, behind a proxy'),
  option(
    '--rate-limit <calls>',
    `a minute for each client; 0 for none (default: none on loopback, else ${DEFAULT_RATE_LIMIT})`,
  ).argParser(wholeNumber(0, 1e9)),
  list('--trust-proxy <addresses...>', 'proxies whose X-Forwarded-For counts; CIDR ranges too'),
  option('--insecure-local', 'admit loopback clients without a key, as the owner'),
  option('--tls-cert <file>', 'serve HTTPS with this PEM certificate chain'),
  option('--tls-key <file>', 'and this PEM key'),
  option('--oauth-issuer <url>', 'accept JWTs from this issuer, for users made known with "user link"'),
  option('--oauth-audience <text>', "what a token's aud must hold (default: the public URL of /mcp)"),
  option('--oauth-jwks <url>', "the issuer's keys (default: from its metadata)"),
];

const minutes = (flags: string, description: string): Option =>
  option(flags, description).argParser(wholeNumber(1, MOST_SESSION_MINUTES));

const webOptions = (): Option[] => [
  minutes('--session-idle <minutes>', `end a session that is not used (default: ${DEFAULT_SESSION_IDLE_MINUTES})`),
  minutes('--session-max <minutes>', `end any session (default: ${DEFAULT_SESSION_MAX_MINUTES})`),
  option('--allow-demo-passwords', "accept demo users' passwords from other machines too"),
  ...ssoOptions(),
];

const GROUPS = {
  'Options:': generalOptions,
  'On stdio:': stdioOptions,
  'Over HTTP:': httpOptions,
  'With --web:': webOptions,
};

export function addServeOptions(command: Command): Command {
  for (const [title, options] of Object.entries(GROUPS))
    for (const one of options()) command.addOption(one.helpGroup(title));
  return command.addHelpText('after', "\nMODELWRIGHT_TOKEN, if set, is a bearer token with the owner's rights.");
}

/** Refuses flags that contradict each other, or that would silently do nothing. */
export function transportOf(command: Command): 'stdio' | 'http' {
  const options = command.opts<ServeFlags>();
  const isTyped = (name: string): boolean => command.getOptionValueSource(name) === 'cli';
  const refuse = (message: string): never => command.error(`error: ${message}`);
  refuseUnclearSwitches(command);
  const overHttp = ['http', 'web'].find(isTyped);
  if (overHttp && isTyped('transport') && options.transport !== 'http')
    refuse(`--${overHttp} contradicts --transport stdio`);
  const transport = (options.http || options.web) && !isTyped('transport') ? 'http' : (options.transport ?? 'stdio');
  const needsWeb = webOptions().find((one) => isTyped(one.attributeName()));
  if (needsWeb && !options.web) refuse(`${needsWeb.long} needs --web`);
  if (transport === 'stdio') {
    // One environment may be used for both transports, so only flags on the command line are refused.
    const stray = httpOptions().find((one) => isTyped(one.attributeName()));
    if (stray) refuse(`${stray.long} and the other options of HTTP need --http`);
    return transport;
  }
  if (options.as !== undefined) refuse('--as is for stdio; over HTTP each key acts as its user');
  if ((options.tlsCert === undefined) !== (options.tlsKey === undefined))
    refuse('--tls-cert and --tls-key go together');
  if (!options.oauthIssuer && (options.oauthAudience ?? options.oauthJwks))
    refuse('--oauth-audience and --oauth-jwks need --oauth-issuer');
  const sso = options.web && ssoOptions().find((one) => command.getOptionValue(one.attributeName()) !== undefined);
  if (sso && !(options.ssoIssuer && options.ssoClientId))
    refuse('single sign-on needs both --sso-issuer and --sso-client-id');
  return transport;
}
