import { resolve } from 'node:path';
import type { Command } from 'commander';
import { readTextFile } from '../../common/files.js';
import { log, setLogFormat } from '../../common/log.js';
import { checkOverrides, secretsInEnvironment } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { runAfterStartup } from '../../runtime/index.js';
import { baseUrlOf, CONSOLE_PATH, isLoopback } from '../../server/addresses.js';
import { DEFAULT_HOST } from '../../server/http-defaults.js';
import type { Serving } from '../../server/mcp.js';
import type { GuardOptions, ListenOptions } from '../../server/options.js';
import type { TraceFile } from '../../server/trace.js';
import { displayName } from '../../storage/target.js';
import { CONSOLE_TOOLSETS, DEFAULT_TOOLSETS, LANGUAGE_TOOLSETS } from '../../tools/toolsets.js';
import { type Globals, globalsOf, owner } from '../globals.js';
import { hasNoModel, timeZoneNotice, withRuntime } from '../open.js';
import { print } from '../output.js';
import { addServeOptions, type ServeFlags, transportOf } from '../serve-options.js';
import { dispatcherFor, untilStopped } from '../serving.js';
import { ssoOptionsOf, ssoSecret } from '../sso-options.js';

const SAFE_TOKEN_LENGTH = 20;

const ownerToken = (): string | undefined => process.env.MODELWRIGHT_TOKEN?.trim() || undefined;

const isProjectFile = ({ isMirror }: Runtime, { target, mcp }: Globals): boolean =>
  isMirror && mcp.url === undefined && !/^https?:\/\//.test(target);

async function defaultToolsets(runtime: Runtime, transport: 'stdio' | 'http'): Promise<readonly string[]> {
  if (transport === 'http') return DEFAULT_TOOLSETS.http;
  const documents = await runtime.read(owner(), ({ schema }) => schema.documents);
  return [...DEFAULT_TOOLSETS.stdio, ...LANGUAGE_TOOLSETS.filter((language) => documents.all(language).length > 0)];
}

async function traceOf(runtime: Runtime, { trace: file, traceMaxChars }: ServeFlags): Promise<TraceFile | undefined> {
  if (file === undefined) return undefined;
  const secrets = [ownerToken() ?? '', ssoSecret() ?? '', ...secretsInEnvironment().map(([, value]) => value.trim())];
  return new (await import('../../server/trace.js')).TraceFile(runtime, { file, maxChars: traceMaxChars, secrets });
}

async function httpOptionsOf(options: ServeFlags): Promise<ListenOptions & GuardOptions> {
  const { host, port, publicUrl, rateLimit, insecureLocal, tlsCert, tlsKey, oauthIssuer: issuer } = options;
  return {
    host,
    port,
    publicUrl,
    rateLimit,
    insecureLocal,
    console: options.console,
    web: options.web,
    sessionIdleMinutes: options.sessionIdle,
    sessionMaxMinutes: options.sessionMax,
    allowDemoPasswords: options.allowDemoPasswords,
    sso: ssoOptionsOf(options),
    allowHosts: options.allowHost,
    allowOrigins: options.allowOrigin,
    trustProxies: options.trustProxy,
    ownerToken: ownerToken(),
    tls: tlsCert && tlsKey ? { cert: await readTextFile(tlsCert), key: await readTextFile(tlsKey) } : undefined,
    oauth: issuer ? { issuer, audience: options.oauthAudience, jwks: options.oauthJwks } : undefined,
  };
}

function warningsOn({ host = DEFAULT_HOST, tlsCert, trustProxy, insecureLocal, web }: ServeFlags): string[] {
  const token = ownerToken();
  return [
    insecureLocal && "--insecure-local gives the owner's rights to every program on this machine.",
    token &&
      token.length < SAFE_TOKEN_LENGTH &&
      `MODELWRIGHT_TOKEN is short. Use ${SAFE_TOKEN_LENGTH} or more random characters.`,
    !isLoopback(host) &&
      !tlsCert &&
      !trustProxy &&
      `${web ? 'Keys and passwords' : 'Keys'} will cross the network in the clear. Add --tls-cert, or a proxy with TLS.`,
  ].flatMap((warning) => warning || []);
}

/** An application with security off, or without users, has nobody who could sign in. Its developer gets a link. */
async function ownerLinkFor(runtime: Runtime, options: ServeFlags, baseUrl: string): Promise<string | undefined> {
  const { host = DEFAULT_HOST, publicUrl, trustProxy, insecureLocal } = options;
  if (!isLoopback(host) || publicUrl || trustProxy || insecureLocal) return undefined;
  const [{ isWithoutSignIn }, { createOwnerLink }] = [
    await import('../../sign-in/accounts.js'),
    await import('../../sign-in/links.js'),
  ];
  const isNeeded = await runtime.read(owner(), isWithoutSignIn);
  return isNeeded ? runtime.write(owner(), (session) => createOwnerLink(session, baseUrl)) : undefined;
}

async function serveHttp(serving: Serving, options: ServeFlags, { target, json }: Globals): Promise<void> {
  const { startHttp } = await import('../../server/http.js');
  const stopped = untilStopped();
  const { url, close } = await startHttp(serving, await httpOptionsOf(options));
  const { toolsets } = serving.dispatcher;
  for (const warning of warningsOn(options)) log(warning, { level: 'warn' });
  log(`Serving ${displayName(target)} at ${url} (toolsets: ${toolsets.join(', ')})`, { url, toolsets });
  const consoleUrl = options.console && baseUrlOf(options.publicUrl ?? url) + CONSOLE_PATH;
  if (consoleUrl) {
    const advice = ownerToken()
      ? 'a key or MODELWRIGHT_TOKEN'
      : 'a key, or set MODELWRIGHT_TOKEN to sign in as the owner';
    log(
      `Console: ${consoleUrl} (it turns on the toolsets ${CONSOLE_TOOLSETS.join(', ')}). Sign in with ${options.web ? 'your account or ' : ''}${advice}.`,
    );
  }
  const appUrl = options.web && `${baseUrlOf(options.publicUrl ?? url)}/`;
  if (appUrl) log(`Application: ${appUrl}`);
  if (appUrl && options.ssoIssuer) log(`The redirect URI to register at ${options.ssoIssuer}: ${appUrl}sso/callback`);
  const ownerUrl = options.web ? await ownerLinkFor(serving.runtime, options, baseUrlOf(url)) : undefined;
  // The link is a secret, so it stays out of the log.
  if (json) print(JSON.stringify({ url, consoleUrl, appUrl, ownerUrl }));
  else if (ownerUrl)
    print(
      `Open the application as its owner, once, within an hour: ${ownerUrl}\nFor browser tests that do not sign in, add --insecure-local.`,
    );
  await stopped;
  await close();
}

const scheduleWarnings = (runtime: Runtime): Promise<string[]> =>
  runtime.read(owner(), async (session) =>
    runtime.isMirror || session.schema.domain.model.all('scheduled event').length === 0
      ? []
      : (await import('../../jobs/schedules/manage.js')).scheduleNotices(session),
  );

async function serveStdio(serving: Serving, options: ServeFlags): Promise<void> {
  const { startStdio } = await import('../../server/stdio.js');
  const server = await startStdio(serving, { user: options.as, root: resolve(options.root ?? '.') });
  if (process.stdin.isTTY) log('Serving MCP on standard input and output. For HTTP, add --http.');
  // A script that has sent its last request still waits for the answers.
  await Promise.race([server.ended, untilStopped().then(() => serving.dispatcher.running.cancelLongReads())]);
  await server.close();
}

async function serve(options: ServeFlags, command: Command): Promise<void> {
  const [globals, transport] = [globalsOf(command), transportOf(command)];
  const { allowTool: allowTools, allowResource: allowResources } = options;
  setLogFormat(options.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'));
  await withRuntime({ ...globals, serves: true }, options.as === undefined ? 'create' : 'existing', async (runtime) => {
    // A project file refuses every write, so serve it read-only. Otherwise the console would offer writes.
    const readOnly = options.readOnly || (options.console && isProjectFile(runtime, globals));
    const chosen = options.toolsets ?? (await defaultToolsets(runtime, transport));
    const toolsets = options.console && transport === 'http' ? [...chosen, ...CONSOLE_TOOLSETS] : chosen;
    const dispatcher = await dispatcherFor(globals, {
      toolsets,
      listedIfUsed: options.toolsets ? [] : ['flow'],
      readOnly,
      allowTools,
      allowResources,
      remote: transport === 'http',
    });
    const redundant = dispatcher
      .tools(owner())
      .find((tool) => allowTools?.includes(tool.name) && toolsets.includes(tool.toolset) && !tool.usesHost);
    if (redundant)
      log(`${redundant.name} is served anyway. To serve only the tools that you name, add --toolsets none.`, {
        level: 'warn',
      });
    if (await hasNoModel(runtime)) log(await timeZoneNotice(runtime));
    const unknown = await runtime.read(owner(), ({ schema }) => checkOverrides(schema.domain));
    for (const warning of [...unknown, ...(await scheduleWarnings(runtime))]) log(warning, { level: 'warn' });
    if (!readOnly && !options.skipStartup && !runtime.isMirror) await runAfterStartup(runtime);
    const serving = { runtime, dispatcher, trace: await traceOf(runtime, options) };
    const worker =
      options.worker && !readOnly && !runtime.isMirror
        ? (await import('../../jobs/worker.js')).workerOf(runtime)
        : undefined;
    try {
      worker?.start();
      await (transport === 'http' ? serveHttp(serving, options, globals) : serveStdio(serving, options));
    } finally {
      await worker?.stop();
    }
    await serving.trace?.flush();
  });
}

export function registerServe(program: Command): void {
  addServeOptions(program.command('serve'))
    .alias('server')
    .summary('serve MCP on stdio, or over HTTP')
    .description(
      'Serves MCP. On stdio the client is the owner and can change the model. Over HTTP every client needs a key.',
    )
    .action(serve);
}
