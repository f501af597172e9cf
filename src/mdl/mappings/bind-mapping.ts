import type { KeptDefinition } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';
import { bindExportLines } from './bind-export.js';
import { bindImportLines } from './bind-import.js';
import type { ExportMapping, ImportMapping, JsonShape, Unusable } from './bound.js';
import { binderOf, type Findings, invalid, unusable } from './findings.js';
import { bindJsonStructure, UNKNOWN_SHAPE } from './json-structure.js';
import { type ObjectLine, parseExportObject, parseImportObject, parsePath, type WrittenStep } from './parse-mapping.js';
import { expectEnd } from './parse-parts.js';

interface Head {
  folder: string;
  structure: LocatedText;
  /** What it is based on, if that is no JSON structure. */
  other: string;
  root: WrittenStep[];
  parameter: LocatedText;
  writesNulls: boolean;
}

const OTHER_SOURCES = { 'with xml schema': 'an XML schema', 'with message definition': 'a message definition' };

const parseHead = (cursor: Cursor, isImport: boolean): Partial<Head> =>
  cursor.clauses<Head>(() => {
    if (cursor.accept('folder')) return { folder: cursor.string() };
    if (cursor.accept('with json structure')) return { structure: cursor.qualifiedName('json structure') };
    const other = cursor.acceptOneOf(OTHER_SOURCES);
    if (other) return cursor.dottedName('a name') && { other };
    if (cursor.accept('root')) return { root: parsePath(cursor) };
    if (isImport) return cursor.accept('parameter') ? { parameter: cursor.qualifiedName('entity') } : undefined;
    if (!cursor.accept('null values')) return undefined;
    return { writesNulls: cursor.expectOneOf({ leaveoutelement: false, sendasnil: true }) };
  });

interface Parsed extends Partial<Head> {
  readonly line: ObjectLine;
  readonly shape: JsonShape;
}

function parseMapping(findings: Findings, { kind, name, body }: KeptDefinition): Parsed | Unusable {
  const isImport = kind === 'import mapping';
  const cursor = cursorOver(body);
  const head = parseHead(cursor, isImport);
  const notRun = (why: string): Unusable => {
    findings.warnings.push(
      new Problem('not-run', name.at, `The ${kind} ${name.text} is stored, and not run: it ${why}.`),
    );
    return unusable(`the ${kind} ${name.text}, which ${why}`);
  };
  if (head.other) return notRun(`is based on ${head.other}`);
  cursor.expect('{');
  if (!isImport && cursor.sees('group')) return notRun('has no root object');
  const line = { ...(isImport ? parseImportObject : parseExportObject)(cursor, true), path: head.root ?? [] };
  cursor.expect('}');
  expectEnd(cursor);
  if (!head.structure) return { ...head, line, shape: UNKNOWN_SHAPE };

  const { structure: written } = head;
  const structure = findings.attempt(() => findings.require('json structure', written, 'uses'));
  const tree = structure && bindJsonStructure(findings.domain, structure).tree;
  // One that the same script defines has an error of its own.
  if (tree?.kind === 'unusable') {
    const isReported = !structure?.body.at.source.stored && !structure?.excluded;
    if (!isReported) findings.errors.push(invalid(written.at, `Modelwright cannot use ${tree.what}.`));
  }
  return { ...head, line, shape: tree && tree.kind !== 'unusable' ? tree : UNKNOWN_SHAPE };
}

export const bindImportMapping = binderOf<'import mapping', ImportMapping>((findings, element) => {
  const parsed = parseMapping(findings, element);
  if ('what' in parsed) return parsed;
  const parameter = parsed.parameter && findings.require('entity', parsed.parameter, 'parameter');
  return bindImportLines(findings, parsed.line, { name: element.name.text, shape: parsed.shape, parameter });
});

export const bindExportMapping = binderOf<'export mapping', ExportMapping>((findings, element) => {
  const parsed = parseMapping(findings, element);
  if ('what' in parsed) return parsed;
  const { line, shape, writesNulls = false } = parsed;
  return bindExportLines(findings, line, { name: element.name.text, shape, writesNulls });
});
