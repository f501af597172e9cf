import { type Command, InvalidArgumentError, Option } from 'commander';
import { collectList, timeZoneOption, wholeNumber } from '../globals.js';

type Handlers = typeof import('../transfer/handlers.js');

const handlers = (): Promise<Handlers> => import('../transfer/handlers.js');

function encoding(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new InvalidArgumentError('It must be an encoding such as utf-8, windows-1252, utf-16le or shift_jis.');
  }
}

function delimiter(text: string): string {
  if (/^(tab|\\t)$/i.test(text)) return '\t';
  if (/^[^"\r\n]$/u.test(text)) return text;
  throw new InvalidArgumentError('It must be one character, or the word tab.');
}

function column(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const [, heading, field] = /^(.*)=([^=]+)$/s.exec(text) ?? [];
  if (heading === undefined || field === undefined) throw new InvalidArgumentError('Write it as "HEADING=FIELD".');
  return earlier.set(heading, field);
}

const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function registerTransfer(program: Command): void {
  program
    .command('load')
    .summary('load records from CSV, a workbook or JSON Lines, all or nothing')
    .description('Loads records under the rules of the record tools, all or nothing. --format is csv, xlsx or jsonl.')
    .argument('<object>')
    .argument('<file>', 'CSV or .xlsx with a header, or JSON Lines; - is standard input')
    .option('--as <user>', "load with a user's rights instead of the owner's")
    .option('--dry-run', 'check every row, but change nothing')
    .option('--update', 'let a row with the id of a record change that record')
    .option('--match <field>', 'update or create by a unique field; repeat it for a key of several', collectList)
    .addOption(new Option('--new-ids', "give the rows new ids instead of the file's").conflicts('update'))
    .option('--column <heading=field>', 'the field that a heading stands for; may be repeated', column)
    .option('--skip <heading>', 'leave a column out; may be repeated', repeated)
    .option('--empty <word>', 'a word for no value, such as - or n/a; may be repeated', repeated)
    .option('--sheet <name>', "a workbook's sheet, if not the one that fits the object")
    .option('--encoding <name>', 'such as windows-1252 or utf-16le', encoding, 'utf-8')
    .option('--delimiter <character>', 'what parts the cells, if not a comma, a semicolon, a tab or a bar', delimiter)
    .addOption(new Option('--decimal <mark>', 'settles 1,234 and 1.234').choices(['point', 'comma']))
    .addOption(new Option('--date-order <order>', 'settles 03/04/2026').choices(['dmy', 'mdy', 'ymd']))
    .addOption(new Option('--percent <way>', 'settles whether 15% is 0.15 or 15').choices(['fraction', 'points']))
    .addOption(timeZoneOption())
    .option('--first-year <year>', 'the earliest that a year of two digits can mean', wholeNumber(1000, 9900))
    .action(async (...args: Parameters<Handlers['load']>) => (await handlers()).load(...args));
  program
    .command('dump')
    .summary("write an object's records as CSV, a workbook or JSON Lines")
    .description(
      "Writes an object's records in a form that load reads back. --format is csv, the default, xlsx or jsonl.",
    )
    .argument('<object>')
    .option('--as <user>', 'only what a user may read')
    .addOption(timeZoneOption())
    .option('-o, --output <file>', 'instead of standard output; the ending .xlsx or .jsonl sets the format')
    .option('--versions', 'add $version, so that load --update overwrites no newer change')
    .option('--bom', 'start with the mark by which Excel knows UTF-8')
    .action(async (...args: Parameters<Handlers['dump']>) => (await handlers()).dump(...args));
}
