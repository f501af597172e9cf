import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { GNN_NAME } from './names.js';
import type { EdgeKind, GnnConnection } from './tree.js';

const OPERATORS: Readonly<Record<string, EdgeKind>> = {
  '<->': 'bidirectional',
  '↔': 'bidirectional',
  '-->': 'directed',
  '->': 'directed',
  '→': 'directed',
  '>': 'directed',
  '--': 'undirected',
  '-': 'undirected',
  '|': 'conditional',
};

// An index belongs to its name, so the minus of `s[t-1]` is no operator.
const END = new RegExp(String.raw`(${GNN_NAME})(?:\[[^[\]]*\])*`, 'uy');
const OPERATOR = new RegExp(Object.keys(OPERATORS).join('|').replace(/\|$/, '\\|'), 'y');

class Cursor {
  #at = 0;

  constructor(readonly text: string) {}

  get rest(): string {
    return this.text.slice(this.#at).trim();
  }

  take(pattern: RegExp): RegExpExecArray | null {
    while (/\s/.test(this.text[this.#at] ?? '')) this.#at++;
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }
}

function readGroup(cursor: Cursor): string[] | undefined {
  const isBracketed = cursor.take(/\(/y);
  const names: string[] = [];
  do {
    const name = cursor.take(END)?.[1];
    if (name === undefined) return undefined;
    names.push(name);
  } while (cursor.take(/,/y));
  return isBracketed && !cursor.take(/\)/y) ? undefined : names;
}

/** `edgesSoFar` counts the edges of earlier lines for the limit, because two large groups make very many. */
export function parseConnection(text: string, line: number, edgesSoFar: number): GnnConnection | undefined {
  const cursor = new Cursor(text);
  const links: { sources: string[]; targets: string[]; kind: EdgeKind }[] = [];
  let count = edgesSoFar;
  let sources = readGroup(cursor);
  while (sources) {
    const kind = OPERATORS[cursor.take(OPERATOR)?.[0] ?? ''];
    if (!kind) break;
    const targets = readGroup(cursor);
    if (!targets) return undefined;
    links.push({ sources, targets, kind });
    count += sources.length * targets.length;
    sources = targets;
  }
  const { rest } = cursor;
  if (links.length === 0 || (rest !== '' && !rest.startsWith(':'))) return undefined;
  if (count > GNN_LIMITS.edges) throw overLimit('The connections make too many edges', GNN_LIMITS.edges);
  const label = rest.slice(1).trim();
  const edges = links.flatMap(({ sources, targets, kind }) =>
    sources.flatMap((source) => targets.map((target) => ({ source, target, kind, ...(label && { label }), line }))),
  );
  return { text, edges, line };
}
