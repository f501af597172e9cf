import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { type Command, Option } from 'commander';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { listSome } from '../../common/text.js';
import { checkOverrides } from '../../core/index.js';
import { readText } from '../files.js';
import { collectList, globalsOf, owner } from '../globals.js';
import { withRuntime } from '../open.js';
import { printJson, printTable } from '../output.js';
import { addApplyOptions } from './apply.js';
import { changeAndPrint, eraseFromFile } from './history.js';

const manage = () => import('../../authoring/secrets/manage.js');

/** Asks for a value without echoing what is typed. */
function ask(question: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const prompt = createInterface({ input: process.stdin, output, terminal: true });
  process.stderr.write(question);
  return new Promise<string>((resolve, reject) => {
    prompt.once('line', resolve);
    prompt.once('close', () => reject(new ModelwrightError('CANCELLED', 'No value was given.')));
  }).finally(() => {
    prompt.close();
    process.stderr.write('\n');
  });
}

async function readValue(file: string | undefined): Promise<string> {
  if (file === undefined && process.stdin.isTTY) return ask('Value (not shown): ');
  // Drop the line break that `echo` and editors add.
  return (await readText(file ?? '-')).replace(/\r?\n$/, '');
}

async function list(_options: unknown, command: Command): Promise<void> {
  const [globals, { listSecrets }] = [globalsOf(command), await manage()];
  const entries = await withRuntime(globals, 'existing', (runtime) =>
    runtime.read(owner(), (session) => {
      for (const warning of checkOverrides(session.schema.domain)) log(warning, { level: 'warn' });
      return listSecrets(runtime.parts, session);
    }),
  );
  if (globals.json) return printJson(entries);
  const rows = entries.map(({ name, status, variable, hosts, usedBy }) => ({
    Name: name,
    Status: variable ? `${status} by ${variable}` : status,
    Hosts: hosts.join(', '),
    'Used by': listSome(usedBy, 3) || 'nothing',
  }));
  printTable(rows, 'secret');
}

export function registerSecrets(program: Command): void {
  const secret = program.command('secret').description('set, list and remove the secrets that the model uses');
  addApplyOptions(secret.command('set'))
    .description('set a secret from standard input, a file or a prompt')
    .argument('<name>', "the secret's, or that of a constant that holds it")
    .option('--file <path>', 'read the value from this file')
    .option('--hosts <hosts>', 'let it go only into requests to these, with commas between them', collectList)
    .addOption(new Option('--any-host', 'lift an earlier --hosts').conflicts('hosts'))
    // We report extra arguments ourselves, because Commander's message would not say where the value goes.
    .allowExcessArguments()
    .action(async (name: string, given: { file?: string; hosts?: string[]; anyHost?: true }, command: Command) => {
      if (command.args.length > 1)
        command.error(
          'error: the value does not go on the command line; pipe it in, type it at the prompt or use --file',
        );
      const [{ setSecret }, value] = [await manage(), await readValue(given.file)];
      const hosts = given.anyHost ? [] : given.hosts;
      await changeAndPrint(command, (runtime, options) => setSecret(runtime, owner(), { name, value, hosts }, options));
    });
  secret.command('list').description('list the secrets and what uses them, without their values').action(list);
  addApplyOptions(secret.command('remove'))
    .description("erase a secret's value, and its earlier ones, for good")
    .argument('<name>')
    .action(async (name: string, _options: unknown, command: Command) => {
      const { removeSecret } = await manage();
      await changeAndPrint(command, async (runtime, options) => {
        const removed = await removeSecret(runtime, owner(), name, options);
        if (!options.dryRun) await eraseFromFile(command);
        return removed;
      });
    });
}
