import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { readTextFile, withFileErrors } from '../../common/files.js';
import { log } from '../../common/log.js';
import {
  CLIENT_NAMES,
  type ClientConfig,
  type ClientConnection,
  type ClientName,
  clientConfig,
  keyAdvice,
  MCP_CLIENTS,
  type McpClient,
} from '../../common/mcp-clients.js';
import { PACKAGE_ROOT } from '../../common/package.js';
import { isObject } from '../../common/text.js';
import { makeFolder, writeOutput } from '../../common/write-files.js';
import { baseUrlOf, MCP_PATH } from '../../server/addresses.js';
import { pathOf } from '../../storage/target.js';
import { type Globals, globalsOf } from '../globals.js';
import { print, printJson } from '../output.js';

interface ConnectOptions {
  readonly url?: string;
  readonly as?: string;
  readonly name: string;
  readonly write?: true;
}

/** Returns the options given to this command that must be passed on to the server. */
function passedOn({ plugins, mcp, settings: { allowOutbound = [], files, clock } }: Globals): string[] {
  const values = {
    '--plugin': plugins.map((file) => resolve(file)).join(','),
    '--mcp': mcp.url,
    '--mcp-dial': mcp.dial,
    '--allow-outbound': allowOutbound.join(','),
    '--files': files && resolve(files),
    '--clock': clock && String(clock),
  };
  return Object.entries(values).flatMap(([flag, value]) => (value ? [flag, value] : []));
}

/** Desktop clients start a server in no particular folder and with a short PATH, so every path is absolute. */
function localServer(globals: Globals, user: string | undefined): ClientConnection {
  const { target } = globals;
  const isUrl = pathOf(target) === undefined || /^https?:\/\//.test(target);
  if (isUrl && URL.canParse(target) && (new URL(target).password || new URL(target).searchParams.has('password'))) {
    throw new ModelwrightError('INVALID_ARGUMENT', "The database's password would end up in the configuration.", {
      hint: 'Leave it out of the URL, and keep it in ~/.pgpass or PGPASSWORD.',
    });
  }
  const serve = ['serve', '--root', process.cwd(), ...(user === undefined ? [] : ['--as', user])];
  return {
    command: process.execPath,
    args: [
      join(PACKAGE_ROOT, 'dist', 'cli.js'),
      '-p',
      isUrl ? target : resolve(target),
      ...passedOn(globals),
      ...serve,
    ],
  };
}

function merged(file: string, text: string, { list }: McpClient, added: ClientConfig): object {
  const refusal = (fault: string): Error =>
    new ModelwrightError('INVALID_ARGUMENT', `${file} was left as it is: ${fault}.`, {
      hint: 'Run this without --write, and paste the result into the file.',
    });
  let existing: unknown;
  try {
    existing = JSON.parse(text.trim() || '{}');
  } catch {
    throw refusal('it is not plain JSON (it may have comments, which would be lost, or a stray comma)');
  }
  if (!isObject(existing)) throw refusal('it is not a JSON object');
  const { [list]: servers = {}, inputs = [] } = existing;
  if (!isObject(servers)) throw refusal(`its "${list}" is not an object`);
  if (!Array.isArray(inputs)) throw refusal('its "inputs" is not a list');
  const newInputs = (added.inputs ?? []).filter(({ id }) => !inputs.some((one) => isObject(one) && one.id === id));
  return {
    ...existing,
    [list]: { ...servers, ...added[list] },
    ...(newInputs.length > 0 && { inputs: [...inputs, ...newInputs] }),
  };
}

/** Adds a server to a client's file, keeping its other entries, indentation and line ends. */
async function mergeInto(file: string, client: McpClient, added: ClientConfig, isPrivate: boolean): Promise<void> {
  const text = existsSync(file) ? await readTextFile(file) : '';
  const json = `${JSON.stringify(merged(file, text, client, added), null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
  await withFileErrors('write', file, async () => {
    const content = text.includes('\r\n') ? json.replaceAll('\n', '\r\n') : json;
    await makeFolder(dirname(file));
    await writeOutput(file, (handle) => handle.writeFile(content), { isPrivate });
  });
}

async function connect(name: ClientName, options: ConnectOptions, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const client: McpClient = MCP_CLIENTS[name];
  const { url, write } = options;
  if (url !== undefined && options.as !== undefined) command.error('error: with --url, the key says who the user is');
  if (write && !client.projectFile)
    command.error(
      `error: ${client.title} has no file for a project. Leave out --write, and paste into ${client.where}`,
    );
  const connection = url === undefined ? localServer(globals, options.as) : { url: baseUrlOf(url) + MCP_PATH };
  const config = clientConfig(name, connection, options.name);
  if (write && client.projectFile) {
    await mergeInto(client.projectFile, client, config, url === undefined && pathOf(globals.target) === undefined);
    if (globals.json) printJson({ file: client.projectFile, config });
    else print(`${client.projectFile} now has the server "${options.name}".`);
  } else {
    printJson(config);
    log(`This goes into ${client.where}.${client.projectFile ? ' --write puts it there.' : ''}`);
  }
  if (url !== undefined) log(keyAdvice(name));
}

function serverName(text: string): string {
  if (/^[A-Za-z][\w-]*$/.test(text)) return text;
  throw new InvalidArgumentError('Use letters, digits, - and _, starting with a letter.');
}

export function registerConnect(program: Command): void {
  program
    .command('connect')
    .summary("print an MCP client's configuration")
    .description(
      'Prints the configuration with which a client starts this workspace on stdio, or reaches a server over HTTP. It never holds a key.',
    )
    .addArgument(new Argument('<client>').choices(CLIENT_NAMES))
    .option('--url <url>', 'reach a running server instead, with a key')
    .option('--as <user>', "on stdio, act with a user's rights instead of the owner's")
    .option('--name <name>', 'what the client calls the server', serverName, 'modelwright')
    .option('--write', "merge it into the client's file in this folder")
    .action(connect);
}
