import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { parseAssignments } from './assignments.js';
import { parseConnection } from './connection.js';
import { parseDeclaration } from './declaration.js';
import { splitComment } from './names.js';
import { DECLARING_SECTIONS, type Outline, outlinesOf } from './sections.js';
import type { GnnModel, GnnSection, UnreadableLine } from './tree.js';

interface Statement {
  readonly code: string;
  readonly comment: string;
  readonly line: number;
  readonly section: string;
}

/** Yields statements one at a time, so that a limit is hit before the rest is read. */
function* statementsOf(sections: readonly GnnSection[]): Generator<Statement, undefined> {
  for (const { name, text, line } of sections) {
    for (const [index, written] of text.split('\n').entries()) {
      const { code, comment } = splitComment(written);
      if (code !== '') yield { code, comment, line: line + 1 + index, section: name };
    }
  }
}

function timeEntry({ code }: Statement): [string, string | true] {
  const split = code.search(/[=:]/);
  return split < 0 ? [code, true] : [code.slice(0, split).trim(), code.slice(split + 1).trim()];
}

function parseModel({ sections, comments }: Outline, frontMatter: string | null): GnnModel {
  const unreadable: UnreadableLine[] = [];
  const named = (...names: string[]): GnnSection[] => sections.filter(({ name }) => names.includes(name));
  const firstLine = (name: string): string | null => statementsOf(named(name)).next().value?.code ?? null;
  const assignments = (name: string) => named(name).flatMap((section) => parseAssignments(section, unreadable));
  const readEach = <T>(names: string[], read: (statement: Statement, count: number) => T | undefined): T[] => {
    const items: T[] = [];
    for (const statement of statementsOf(named(...names))) {
      const item = read(statement, items.length);
      if (item) items.push(item);
      else unreadable.push({ section: statement.section, text: statement.code, line: statement.line });
    }
    return items;
  };

  const variables = readEach(DECLARING_SECTIONS, ({ code, comment, line }, count) => {
    const variable = parseDeclaration(code, comment, line);
    if (variable && count === GNN_LIMITS.variables)
      throw overLimit('The model has too many variables', GNN_LIMITS.variables);
    return variable;
  });
  let edges = 0;
  const connections = readEach(['Connections'], ({ code, line }) => {
    const connection = parseConnection(code, line, edges);
    edges += connection?.edges.length ?? 0;
    return connection;
  });
  return {
    modelName: firstLine('ModelName'),
    section: firstLine('GNNSection'),
    version: firstLine('GNNVersionAndFlags'),
    frontMatter,
    sections,
    comments,
    variables,
    connections,
    parameters: assignments('InitialParameterization'),
    modelParameters: assignments('ModelParameters'),
    ontology: assignments('ActInfOntologyAnnotation'),
    time: Object.fromEntries(Array.from(statementsOf(named('Time')), timeEntry)),
    unreadable,
  };
}

/** Parses a text into at least one model. Lines that cannot be parsed are listed, not refused. */
export function parseGnn(text: string): GnnModel[] {
  if (text.length > GNN_LIMITS.characters) throw overLimit('The model has too many characters', GNN_LIMITS.characters);
  const { frontMatter, outlines } = outlinesOf(text);
  return outlines.map((outline) => parseModel(outline, frontMatter));
}

/** False for a README, and for prose that only quotes a model. */
export const isModel = ({ sections }: Pick<GnnModel, 'sections'>): boolean =>
  sections.some(({ name }) => name === 'StateSpaceBlock' || name === 'GNNSection');
