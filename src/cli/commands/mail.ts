import type { Command } from 'commander';
import { log } from '../../common/log.js';
import { capitalize, plural } from '../../common/text.js';
import type { Runtime } from '../../runtime/index.js';
import { globalsOf, owner } from '../globals.js';
import { withRuntime } from '../open.js';
import { cellText, print, printJson, printTable } from '../output.js';

const LISTED = 100;

const load = () => import('../../integration/mail/outbox.js');

async function list(runtime: Runtime, json: boolean): Promise<void> {
  const { listMail } = await load();
  const found = await runtime.read(owner(), (session) => listMail(runtime, session, { limit: LISTED }));
  if (json) return printJson(found);
  const rows = found.mail.map(({ id, state, to, subject }) => ({ Id: id, State: state, To: to, Subject: subject }));
  printTable(rows, 'mail');
  if (found.hasMore) log('There are more. "jobs --queue mail" lists their ids.');
}

async function show(runtime: Runtime, json: boolean, id: string): Promise<void> {
  const { readMail } = await load();
  const mail = await runtime.read(owner(), (session) => readMail(runtime, session, id));
  if (json) return printJson(mail);
  const { text, html, attachments = [], ...fields } = mail;
  const lines = [
    ...Object.entries(fields).flatMap(([name, value]) => (value ? `${capitalize(name)}: ${cellText(value)}` : [])),
    ...attachments.map(({ name, bytes }) => `Attachment: ${name} (${plural(bytes, 'byte')})`),
  ];
  print([lines.join('\n'), text, html].filter(Boolean).join('\n\n'));
}

export function registerMail(program: Command): void {
  program
    .command('mail')
    .description('list the outgoing mail, or show one that is not yet sent')
    .argument('[id]')
    .action((id: string | undefined, _: object, command: Command) => {
      const globals = globalsOf(command);
      const json = Boolean(globals.json);
      return withRuntime(globals, 'existing', (runtime) => (id ? show(runtime, json, id) : list(runtime, json)));
    });
}
