import { type CoreBlocks, expression, required, template, text, typed, value, writtenPath } from '../engine/block.js';
import { withSecretsInCode } from '../engine/secrets.js';
import type { BlockCall } from '../engine/types.js';
import { FlowError } from '../errors.js';
import { objectShape } from '../shape.js';
import { checkLength, Handle, handleContent, member } from '../values.js';
import { FolderFile } from './folder.js';

interface Reader {
  readonly lines: Iterator<string, undefined>;
}

interface Writer {
  pending: string;
  isClosed: boolean;
  flush(): Promise<void>;
}

const PATH = { path: template('string', "Inside the owner's folder for files.", required) };
const FILE = { ...PATH, charset: text('string', 'Its encoding.', { default: 'UTF-8' }) };
const READER = { reader: expression('unknown', 'From file.withReader.', { default: 'local.reader' }) };
const ENCODINGS = { 'utf-8': 'utf8', utf8: 'utf8', 'iso-8859-1': 'latin1', latin1: 'latin1', 'utf-16le': 'utf16le' };
const aliases = { file: 'path' };

const fileOf = (call: BlockCall): Promise<FolderFile> => FolderFile.at(call.frame.run.shared, call.text('path'));
const nextLine = (call: BlockCall): string | undefined =>
  (handleContent(call.get('reader'), 'file.reader') as Reader).lines.next().value;

async function withReader(call: BlockCall): Promise<object> {
  const file = await fileOf(call);
  const lines = (await file.text(call.text('charset'))).split(/\r\n|[\r\n]/);
  if (lines.at(-1) === '') lines.pop();
  call.frame.run.spend(lines.length);
  call.write('as', new Handle('file.reader', { lines: lines.values() } satisfies Reader));
  await call.slot('nodes');
  return { path: file.name };
}

/** Buffers the output until the end, so that a failure leaves no half-written file. */
async function withWriter(call: BlockCall): Promise<object> {
  const encoding = member(ENCODINGS, call.text('charset').toLowerCase()) as BufferEncoding | undefined;
  if (!encoding) throw new FlowError('INVALID_ARGUMENT', 'A file can be written as UTF-8, ISO-8859-1 or UTF-16LE.');
  const file = await fileOf(call);
  let append = call.flag('append');
  const writer: Writer = {
    pending: '',
    isClosed: false,
    async flush() {
      await file.write(writer.pending, { append, encoding });
      [writer.pending, append] = ['', true];
    },
  };
  call.write('as', new Handle('file.writer', writer));
  try {
    await call.slot('nodes');
  } finally {
    writer.isClosed = true;
  }
  await writer.flush();
  return { path: file.name };
}

function write(call: BlockCall): unknown {
  const writer = handleContent(call.get('writer'), 'file.writer') as Writer;
  if (writer.isClosed) throw new FlowError('INVALID_HANDLE', 'The file is closed: write inside its file.withWriter.');
  writer.pending += call.text('value') + (call.flag('newline') ? '\n' : '');
  checkLength(writer.pending.length);
  return call.flag('flush') ? writer.flush().then(() => ({ written: true })) : { written: true };
}

export const FILE_BLOCKS: CoreBlocks = {
  'file.withReader': {
    description: 'Opens a file for its nodes to read by line.',
    properties: { ...FILE, as: writtenPath('Gets the reader.', { default: 'local.reader' }) },
    aliases,
    slots: ['nodes'],
    run: withReader,
  },
  'file.forEachLine': {
    description: 'Runs its nodes for each remaining line, which is current.',
    properties: READER,
    slots: ['nodes'],
    async run(call) {
      let count = 0;
      for (let line = nextLine(call); line !== undefined; line = nextLine(call)) {
        count++;
        if (!(await call.iterate(line))) break;
      }
      return { count };
    },
    infer(inference) {
      inference.slot('nodes', typed('string'));
      return objectShape({ count: typed('integer') });
    },
  },
  'file.readLine': {
    description: 'The next line, or null at the end.',
    properties: {
      ...READER,
      line: writtenPath('Also gets the line.'),
      eof: writtenPath('Also gets whether the file has ended.'),
    },
    output: objectShape({ line: typed('string'), eof: typed('boolean') }),
    run(call) {
      const line = nextLine(call) ?? null;
      call.write('line', line);
      call.write('eof', line === null);
      return { line, eof: line === null };
    },
  },
  'file.readText': {
    description: "A file's text.",
    properties: FILE,
    output: typed('string'),
    run: async (call) => (await fileOf(call)).text(call.text('charset')),
  },
  'file.withWriter': {
    description: 'Opens a file for its nodes to write, and saves it when they end well.',
    properties: {
      ...FILE,
      as: writtenPath('Gets the writer.', { default: 'local.writer' }),
      append: text('boolean', 'Keeps what the file holds.'),
    },
    aliases,
    slots: ['nodes'],
    run: withWriter,
  },
  'file.write': {
    description: 'Writes text to an open file.',
    properties: {
      writer: expression('unknown', 'From file.withWriter.', { default: 'local.writer' }),
      value: value('unknown', 'What to write.'),
      newline: text('boolean', 'Ends the line.'),
      flush: text('boolean', 'Saves the file now.'),
    },
    output: objectShape({ written: typed('boolean') }),
    run: write,
  },
  'file.writeIfChanged': {
    description: 'Writes a whole file, unless it already holds that text.',
    properties: {
      ...PATH,
      content: template('string', 'The text.', required),
      dryRun: value('boolean', 'Only says whether it would change.'),
    },
    output: objectShape({ path: typed('string'), changed: typed('boolean') }),
    async run(call) {
      const [file, content] = [await fileOf(call), call.text('content')];
      const changed = (await file.read()) !== content;
      if (changed && !call.flag('dryRun')) await file.write(content);
      return { path: file.name, changed };
    },
  },
  'asset.read': {
    description: "The text of one of the module's resources.",
    properties: { path: text('string', 'Under libs/flow/resources.', required) },
    output: typed('string'),
    run(call) {
      const { run, program } = call.frame;
      const name = call.text('path').replace(/^(libs\/flow\/resources\/|flow:\/\/)/, '');
      const content = program.source.environment.file('resource', name);
      if (/\.(xml|txt)$/.test(name)) return run.fillSecrets(content);
      return /\.(json|ya?ml)$/.test(name) ? withSecretsInCode(run, content) : content;
    },
  },
};
