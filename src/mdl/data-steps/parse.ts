import { parseAssignments, skip } from '../microflow/parse-clauses.js';
import { parseExpression } from '../microflow/parse-expression.js';
import { printPassage } from '../print/print-passage.js';
import type { Cursor } from '../syntax/cursor.js';
import type { Token } from '../syntax/lexer.js';
import { parseLooseXPath } from '../syntax/parse-xpath.js';
import { passageSince } from '../syntax/passage.js';
import type { DataStep, MicroflowCall, Setting } from './tree.js';

function parseCall(cursor: Cursor): MicroflowCall {
  const name = cursor.qualifiedName('microflow');
  return { kind: 'microflow-call', name, arguments: parseAssignments(cursor) };
}

function parseSetting(cursor: Cursor): Setting {
  const name = cursor.dottedName("an attribute or an association, as in Name = 'text'");
  cursor.expect('=');
  return { name, value: skip(cursor, 'call microflow') ? parseCall(cursor) : parseExpression(cursor) };
}

const textSince = (cursor: Cursor, verb: string, first: Token): string =>
  `${verb} ${printPassage(passageSince(cursor, first))}`;

export function parseUpdateStep(cursor: Cursor): DataStep {
  const first = cursor.peek();
  const entity = cursor.qualifiedName('entity');
  cursor.expect('set');
  const settings = cursor.separated(() => parseSetting(cursor));
  const where = cursor.accept('where') ? parseLooseXPath(cursor) : undefined;
  const action = { kind: 'update', entity, settings, where } as const;
  return { kind: 'data-step', action, text: textSince(cursor, 'update', first) };
}

export function parseCallStep(cursor: Cursor): DataStep {
  const first = cursor.peek();
  return { kind: 'data-step', action: parseCall(cursor), text: textSince(cursor, 'call microflow', first) };
}
