import type { LogEntry } from '../../common/run-settings.js';
import { type CoreBlocks, expression, required, template, text, typed, value } from '../engine/block.js';
import type { BlockCall } from '../engine/types.js';
import { replaceAll } from '../expressions/methods.js';
import { OPERATORS } from '../expressions/operators.js';
import { listShape, objectShape } from '../shape.js';
import { isNullish, strictlyEqual, toFlag, toJson, toNumber, toText } from '../values.js';

const TEXT = { text: template('string', 'The text.', required) };
const VALUE = { value: value('unknown', 'The value.', required) };
const FALLBACK = { ...VALUE, fallback: value('unknown', 'For a value that has none.') };
const LEVELS: readonly LogEntry['level'][] = ['trace', 'debug', 'info', 'warning', 'error'];

const ofTwo = (
  description: string,
  type: string,
  combine: (left: unknown, right: unknown, call: BlockCall) => unknown,
): CoreBlocks[string] => ({
  description,
  properties: { left: value('unknown', 'The first.', required), right: value('unknown', 'The second.', required) },
  output: typed(type),
  run: (call) => combine(call.get('left'), call.get('right'), call),
});

function log(call: BlockCall): object {
  const level = call.text('level').toLowerCase();
  const message = call.text('message') + (call.has('data') ? ` ${toJson(call.get('data'))}` : '');
  const { run, program } = call.frame;
  run.shared.log({
    level: LEVELS.find((known) => known.startsWith(level)) ?? 'info',
    node: program.source.name,
    message,
  });
  run.note('logs', { level, message });
  return { level, message };
}

export const VALUE_BLOCKS: CoreBlocks = {
  'text.lines': {
    description: 'Splits text into lines.',
    properties: {
      ...TEXT,
      trim: expression('boolean', 'Trims each.', { default: true }),
      skipEmpty: expression('boolean', 'Drops empty ones.', { default: true }),
    },
    output: listShape(typed('string')),
    run(call) {
      const lines = call.text('text').split(/\r\n|[\r\n]/);
      const kept = call.flag('trim') ? lines.map((line) => line.trim()) : lines;
      call.frame.run.spend(lines.length >> 4);
      return call.flag('skipEmpty') ? kept.filter(Boolean) : kept;
    },
  },
  'text.trim': {
    description: 'Text without the blanks around it.',
    properties: TEXT,
    output: typed('string'),
    run: (call) => call.text('text').trim(),
  },
  'text.replace': {
    description: 'Replaces a text wherever it occurs.',
    properties: {
      ...TEXT,
      search: template('string', 'What to find.', required),
      replacement: template('string', 'What to put there.'),
      all: value('boolean', 'False replaces only the first.', { default: true }),
    },
    output: typed('string'),
    run(call) {
      const [whole, search, replacement] = [call.text('text'), call.text('search'), call.text('replacement')];
      if (search === '') return whole;
      return call.flag('all') ? replaceAll(whole, search, replacement) : whole.replace(search, () => replacement);
    },
  },
  'template.render': {
    description: 'Fills in the {{ }} of a text or a structure.',
    properties: { template: template('unknown', 'The template.', required) },
    run: (call) => call.get('template'),
    infer: (inference) => inference.of('template'),
  },
  'xml.parse': {
    description: 'XML as an object. Attributes go under attr, and repeated elements become a list.',
    properties: TEXT,
    run: async (call) => (await import('./xml.js')).xmlToJson(call.text('text')),
  },
  'yaml.parse': {
    description: 'The value that YAML text holds.',
    properties: TEXT,
    run: async (call) => (await import('../yaml.js')).parseYaml(call.text('text'), 'YAML_PARSE_ERROR'),
  },
  'value.toText': {
    description: 'A value as text.',
    properties: FALLBACK,
    output: typed('string'),
    run: (call) => toText(call.get('value') ?? call.get('fallback')),
  },
  'value.toNumber': {
    description: 'A value as a number.',
    properties: FALLBACK,
    output: typed('number'),
    run: (call) =>
      [call.get('value'), call.get('fallback'), 0]
        .filter((one) => !isNullish(one))
        .map(toNumber)
        .find(Number.isFinite),
  },
  'value.toBoolean': {
    description: 'True for true, 1, yes and on.',
    properties: VALUE,
    output: typed('boolean'),
    run: (call) => toFlag(call.get('value')),
  },
  'compare.equal': ofTwo('Whether two values are the same, type included.', 'boolean', strictlyEqual),
  'compare.notEqual': ofTwo(
    'Whether two values differ, if only in type.',
    'boolean',
    (left, right) => !strictlyEqual(left, right),
  ),
  'compare.greater': ofTwo('Whether left > right.', 'boolean', (left, right, { frame }) =>
    OPERATORS['>']?.(left, right, frame.run),
  ),
  'compare.less': ofTwo('Whether left < right.', 'boolean', (left, right, { frame }) =>
    OPERATORS['<']?.(left, right, frame.run),
  ),
  'number.add': ofTwo('left + right, as numbers.', 'number', (left, right) => toNumber(left) + toNumber(right)),
  'number.subtract': ofTwo('left - right, as numbers.', 'number', (left, right) => toNumber(left) - toNumber(right)),
  'email.mock': {
    description: 'Stands in for sending an email. It sends nothing.',
    properties: {
      to: template('string', 'The address.'),
      subject: template('string', 'The subject.'),
      body: template('string', 'The text.'),
    },
    run(call) {
      call.frame.run.useMock('email.mock');
      return { sent: true, to: call.text('to'), subject: call.text('subject'), body: call.text('body') };
    },
  },
  'debug.probe': {
    description: 'Shows a value in trace.probes, and passes it on.',
    properties: { ...VALUE, label: template('string', 'What to call it.') },
    run(call) {
      const probed = call.get('value');
      call.frame.run.note('probes', { label: call.text('label'), value: probed });
      return probed;
    },
    infer: (inference) => inference.of('value'),
  },
  log: {
    description: "Writes a line to the server's log.",
    properties: {
      message: template('string', 'The line.'),
      level: text('string', 'trace, debug, info, warn or error.', { default: 'info' }),
      data: value('unknown', 'Added as JSON.'),
      logger: text('string', 'Has no effect: there is one log.'),
    },
    output: objectShape({ level: typed('string'), message: typed('string') }),
    run: log,
  },
};
