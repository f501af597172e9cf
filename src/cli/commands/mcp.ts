import type { Command } from 'commander';
import { assertDefined } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { shorten } from '../../common/text.js';
import { isLocalStudioHost, parseEndpoint, printEndpoint, STUDIO_PORT } from '../../mendix/studio/address.js';
import type { StudioTarget } from '../../mendix/studio/connection.js';
import type { ServerIdentity } from '../../mendix/studio/probe.js';
import { serverIn } from '../formats/mendix.js';
import { globalsOf } from '../globals.js';
import { print, printJson, printTable } from '../output.js';
import { untilStopped } from '../serving.js';

const DEFAULT_URL = `http://localhost:${STUDIO_PORT}/mcp`;
const URL_HELP = `the server, if neither --mcp nor -p gives it (default: ${DEFAULT_URL})`;

async function targetOf(url: string | undefined, command: Command): Promise<StudioTarget> {
  const globals = globalsOf(command);
  return assertDefined(
    await serverIn({ ...globals, mcp: { ...globals.mcp, url: url ?? globals.mcp.url } }, DEFAULT_URL),
    'a server',
  );
}

const printIdentity = ({ name, version, url, protocolVersion }: ServerIdentity): void =>
  print(`${name} ${version} at ${url} (protocol ${protocolVersion})`);

async function showCapabilities(url: string | undefined, _options: unknown, command: Command): Promise<void> {
  const { describeStudio } = await import('../../mendix/studio/probe.js');
  const report = await describeStudio(await targetOf(url, command));
  if (globalsOf(command).json) return printJson(report);
  printIdentity(report.server);
  print(`Tools: ${report.tools.join(', ')}\n`);
  printTable(
    report.capabilities.map(({ feature, available, description, reason }) => ({
      Feature: feature,
      Available: available ? 'yes' : 'no',
      Description: reason ? `${description}. ${reason}` : description,
    })),
    'feature',
  );
}

async function showProbe(url: string | undefined, _options: unknown, command: Command): Promise<void> {
  const { probe } = await import('../../mendix/studio/probe.js');
  const report = await probe(await targetOf(url, command));
  if (globalsOf(command).json) return printJson(report);
  printIdentity(report.server);
  const tools = report.tools.map(({ name, inputSchema, description = '' }) => ({
    Tool: name,
    Arguments: Object.keys(inputSchema.properties ?? {}).join(', '),
    Description: shorten(description, 80),
  }));
  printTable(tools, 'tool');
  printTable(
    report.resources.map(({ uri, name }) => ({ Resource: uri, Name: name })),
    'resource',
  );
}

async function runBridge(options: { listen: string; target?: string }, command: Command): Promise<void> {
  const { startBridge } = await import('../../mendix/studio/bridge.js');
  const listen = parseEndpoint(options.listen, '--listen');
  const target =
    options.target === undefined
      ? (await targetOf(undefined, command)).dial
      : parseEndpoint(options.target, '--target');
  const stopped = untilStopped();
  const bridge = await startBridge(listen.host === 'localhost' ? { ...listen, host: '127.0.0.1' } : listen, target);
  const who = isLocalStudioHost(bridge.listening.host)
    ? 'any program on this machine'
    : 'anyone who can reach this address';
  log(`warning: Studio Pro has no authentication, so ${who} can read and change the open project.`);
  log(`Forwarding ${printEndpoint(bridge.listening)} to ${printEndpoint(target)}. Ctrl+C stops it.`);
  await stopped;
  await bridge.close();
}

export function registerMcp(program: Command): void {
  const mcp = program.command('mcp').description("look at Studio Pro's MCP server, or forward to it");
  mcp
    .command('capabilities')
    .description('what can and cannot be written through this Studio Pro')
    .argument('[url]', URL_HELP)
    .action(showCapabilities);
  mcp
    .command('probe')
    .description("list a server's tools and resources; --json adds their schemas")
    .argument('[url]', URL_HELP)
    .action(showProbe);
  mcp
    .command('bridge')
    .description("forward TCP to Studio Pro's loopback, for containers")
    .option('--listen <host:port>', 'where to listen', `127.0.0.1:${STUDIO_PORT + 1}`)
    .option('--target <host:port>', `where Studio Pro listens (default: as --mcp, or localhost:${STUDIO_PORT})`)
    .action(runBridge);
}
