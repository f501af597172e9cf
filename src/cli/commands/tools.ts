import type { Command } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { parseRequest } from '../../common/json.js';
import { didYouMean } from '../../common/near-name.js';
import { isFailure } from '../../common/results.js';
import { inTimeZone } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { readText } from '../files.js';
import { globalsOf, owner, timeZoneOption } from '../globals.js';
import { inMemory, isMissingFile, withFirstWrite, withRuntime } from '../open.js';
import { print, printJson, printTable } from '../output.js';
import { dispatcherFor } from '../serving.js';

async function readParams(params: string, command: Command): Promise<unknown> {
  const text = params.startsWith('@') ? await readText(params.slice(1)) : params;
  try {
    return parseRequest(text);
  } catch (error) {
    return command.error(`error: --params is not valid JSON: ${(error as Error).message}`);
  }
}

async function listTools(name: string | undefined, _options: unknown, command: Command): Promise<void> {
  const { listingFor } = await import('../../tools/listing.js');
  const dispatcher = await dispatcherFor(globalsOf(command));
  const tools = name === undefined ? dispatcher.tools(owner()) : [dispatcher.find(name, owner())];
  const listings = tools.map((tool) => ({ ...listingFor(owner(), tool), toolset: tool.toolset, scope: tool.scope }));
  const [first] = listings;
  if (globalsOf(command).json) {
    printJson(name === undefined ? listings : first);
  } else if (name !== undefined && first) {
    print(`${first.name} (toolset ${first.toolset}, scope ${first.scope})\n\n${first.description}\n\nArguments:`);
    printJson(first.inputSchema);
  } else {
    printTable(
      listings.map(({ name, toolset, scope, title }) => ({ Tool: name, Toolset: toolset, Scope: scope, Does: title })),
      'tool',
    );
  }
}

async function callTool(
  name: string,
  options: { params: string; as?: string; timezone?: string },
  command: Command,
): Promise<void> {
  const args = await readParams(options.params, command);
  const dispatcher = await dispatcherFor(globalsOf(command));
  try {
    const globals = globalsOf(command);
    const { scope, toolset } = dispatcher.find(name, owner());
    const call = async (runtime: Runtime): Promise<object> => {
      const caller = options.as === undefined ? owner() : await runtime.impersonate(options.as);
      return dispatcher.call(name, args, { runtime, caller: inTimeZone(caller, options.timezone), files: 'anywhere' });
    };
    const hasWritten = (result: object): boolean =>
      !isFailure(result) && !('change' in result && result.change === null);
    // These tools take their model as an argument or need none, so they work without a workspace.
    const standsAlone =
      (scope === 'any' || (scope === 'model:read' && toolset !== 'model')) && isMissingFile(globals.target);
    const result = await (scope === 'model:write'
      ? withFirstWrite(globals, call, hasWritten)
      : withRuntime(standsAlone ? inMemory(globals) : globals, standsAlone ? 'create' : 'existing', call));
    printJson(result);
    if (isFailure(result)) process.exitCode = 1;
  } catch (error) {
    if (!(error instanceof ModelwrightError)) throw error;
    printJson({ error });
    process.exitCode = 1;
  }
}

async function showResource(uri: string | undefined, _options: unknown, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const dispatcher = await dispatcherFor(globals);
  const listed = dispatcher.resources(owner()).map(({ uri, description }) => ({ uri, description }));
  if (uri === undefined) return globals.json ? printJson(listed) : printTable(listed, 'resource');
  const text = await (await dispatcher.resource(owner(), uri))?.text();
  if (text !== undefined) return globals.json ? printJson({ uri, text }) : print(text.trimEnd());
  throw new ModelwrightError(
    'NOT_FOUND',
    `There is no resource ${uri}.${didYouMean(
      uri,
      listed.map((one) => one.uri),
    )}`,
  );
}

export function registerTools(program: Command): void {
  program
    .command('tools')
    .aliases(['list', 'info'])
    .description("list the tools, or show one tool's arguments")
    .argument('[name]')
    .action(listTools);
  program
    .command('call')
    .alias('execute')
    .description('call a tool and print its JSON result')
    .argument('<tool>')
    .option('--params <json|@file>', 'the arguments; @- reads standard input', '{}')
    .option('--as <user>', "call with a user's rights instead of the owner's")
    .addOption(timeZoneOption())
    .action(callTool);
  program
    .command('resource')
    .description("list the agents' guides, or print one")
    .argument('[uri]')
    .action(showResource);
}
