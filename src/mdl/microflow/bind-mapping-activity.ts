import { FILE_ENTITY } from '../model/domain.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver, tokensOf } from '../syntax/passage.js';
import { bindExpression } from './bind-expression.js';
import {
  bindWithDocuments,
  exportMappingNamed,
  importMappingNamed,
  isObjectOf,
  misuse,
  readExported,
  readFile,
  readParameter,
} from './bind-mapping-use.js';
import { bindRequest } from './bind-rest-request.js';
import type { StepBody } from './bound.js';
import { type BindContext, CannotRun } from './context.js';
import { parseExport, parseImport, parseRequest } from './parse-mapping-activity.js';
import type { ActivityOf, Expression } from './tree.js';
import { describeType, fits, LONG, STRING, UNKNOWN } from './types.js';

type Bind = (context: BindContext, cursor: Cursor) => ReturnType<Parameters<typeof bindWithDocuments>[2]>;

const MESSAGES = [FILE_ENTITY, 'System.HttpMessage', 'System.HttpRequest', 'System.HttpResponse'];

const bindImport: Bind = (context, cursor) => {
  const written = parseImport(cursor);
  const { range, commit = 'without events' } = written;
  const source = context.read(written.source);
  const count = (node: Expression | undefined, what: string) =>
    node && bindExpression(context, node, { type: LONG, what });
  const [limit, offset] = [count(written.limit, 'The limit'), count(written.offset, 'The offset')];
  const mapping = importMappingNamed(context, written.mapping);
  if (!fits(context.domain, STRING, source.type) && !MESSAGES.some((one) => isObjectOf(context, source.type, one))) {
    const wanted = 'a String, a file document or an HTTP message';
    throw misuse(written.source, `$${written.source.text} must be ${wanted}, but it is ${describeType(source.type)}.`);
  }
  const parameter = readParameter(context, mapping, written.parameter, written.mapping);
  const asksForList = range === 'all' || limit !== undefined || offset !== undefined;
  const isList = range !== 'first' && (mapping.holds === 'list' || (mapping.holds === 'either' && asksForList));
  const gives = isList ? 'list' : range === 'first' ? 'first' : 'object';
  return {
    step: { kind: 'import', source, import: { mapping, parameter, commit, gives, limit, offset } },
    type: { kind: isList ? 'list' : 'object', entity: mapping.entity },
  };
};

const bindExport: Bind = (context, cursor) => {
  const written = parseExport(cursor);
  const mapping = exportMappingNamed(context, written.mapping);
  const value = readExported(context, mapping, written.value);
  return {
    step: { kind: 'export', mapping, value, file: written.file && readFile(context, written.file) },
    type: STRING,
  };
};

const BINDERS: Readonly<Record<string, Bind>> = {
  'import from mapping': bindImport,
  'export to mapping': bindExport,
  'send rest request': (context, cursor) => bindRequest(context, parseRequest(cursor)),
};

/** An activity from a Mendix project that has no words in MDL ends in its properties: `(contentType: 'Xml', …)`. */
function propertiesIn({ passage }: ActivityOf<'other'>): string[] {
  const tokens = tokensOf(passage);
  return tokens.flatMap(({ key }, index) =>
    key === '(' && tokens[index - 1]?.key !== 'with' && tokens[index + 2]?.key === ':'
      ? tokens.slice(index).map(({ text }) => text)
      : [],
  );
}

/** Undefined for an activity of another family. */
export function bindMappingActivity(context: BindContext, activity: ActivityOf<'other'>): StepBody | undefined {
  const { what, passage, at } = activity;
  const bind = BINDERS[what];
  if (!bind) return undefined;
  const properties = propertiesIn(activity);
  if (properties.length > 0 && !properties.includes('Xml')) return undefined;
  const cursor = cursorOver(passage);
  cursor.expect(what);
  const work = (): ReturnType<Bind> => {
    if (properties.length > 0) throw new CannotRun(at, 'a mapping of XML');
    return bind(context, cursor);
  };
  return bindWithDocuments(context, activity, work, what === 'export to mapping' ? STRING : UNKNOWN);
}
