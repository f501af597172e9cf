import { bindExpression, type Wanted } from '../microflow/bind-expression.js';
import { parseTemplateParameters } from '../microflow/parse-clauses.js';
import { parseExpression } from '../microflow/parse-expression.js';
import { printExpression } from '../microflow/print-expression.js';
import type { Expression } from '../microflow/tree.js';
import { DATE_TIME, literal, STRING } from '../microflow/types.js';
import type { LocatedText } from '../source.js';
import { Cursor } from '../syntax/cursor.js';
import { Lexer } from '../syntax/lexer.js';
import { placeWithin } from '../syntax/parse-xpath.js';
import type { WorkflowExpression, WorkflowText } from './bound.js';
import { expectEnd, invalid, type WorkflowBindContext } from './context.js';

/** An expression with its text. */
export interface Written {
  readonly node: Expression;
  readonly text: string;
}

export function parseBare(cursor: Cursor): Written {
  const node = parseExpression(cursor);
  return { node, text: printExpression(node) };
}

/** A string holds the expression. One that is empty gives `empty`. */
export function parseInString(cursor: Cursor): Written {
  const string = cursor.take('string', "an expression in quotes, such as '$WorkflowContext'");
  const text = string.text.trim();
  if (text === '') return { node: { kind: 'empty', text, at: string.at }, text };
  const inner = new Cursor(new Lexer(string.text, 1, placeWithin(string, cursor.lexer.dialect)), cursor.problems);
  const node = parseExpression(inner);
  expectEnd(inner);
  return { node, text };
}

/** Where the value cannot be a text, it may be written bare or in a string. */
export const parseValue = (cursor: Cursor): Written =>
  cursor.peek().kind === 'string' && !/^(=|!=)$/.test(cursor.peek(1).key) ? parseInString(cursor) : parseBare(cursor);

/** Respells an expression or an XPath for Mendix. It throws if that asks for the current user. */
export function inMendixSpelling(context: WorkflowBindContext, written: LocatedText): string {
  if (/\[%CurrentUser%\]/i.test(written.text)) {
    const advice = 'Whoever started it is $WorkflowInstance/System.owner.';
    throw invalid(written, `A workflow runs by itself, so it has no current user. ${advice}`);
  }
  return written.text.replace(/'[^']*'|\$(\w+)/g, (all, name?: string) =>
    name && context.isContext(name) ? '$WorkflowContext' : all,
  );
}

export function bindValue(context: WorkflowBindContext, { node, text }: Written, wanted?: Wanted): WorkflowExpression {
  const written = inMendixSpelling(context, { text, at: node.at });
  return { ...bindExpression(context, node, wanted), written };
}

export function bindMoment(context: WorkflowBindContext, cursor: Cursor): WorkflowExpression {
  const advice = 'A timer needs its moment, such as addDays([%CurrentDateTime%], 2).';
  if (cursor.peek().kind === 'end') throw invalid(cursor.peek(), advice);
  const value = parseValue(cursor);
  if (value.node.kind === 'empty' || value.node.kind === 'number') throw invalid(value.node, advice);
  return bindValue(context, value, { type: DATE_TIME, what: "A timer's moment" });
}

export function bindDueDate(context: WorkflowBindContext, cursor: Cursor): WorkflowExpression | undefined {
  const value = parseValue(cursor);
  return value.node.kind === 'empty' ? undefined : bindValue(context, value, { type: DATE_TIME, what: 'A due date' });
}

export const plainText = (text: string): WorkflowText => ({ text, parameters: [], value: literal(STRING, text) });

/** `'Order {1}' with ({1} = …)`. An empty text counts as none. */
export function bindText(context: WorkflowBindContext, cursor: Cursor): WorkflowText | undefined {
  const string = cursor.take('string', 'text in single quotes');
  const { text } = string;
  const stated = parseTemplateParameters(cursor).toSorted((a, b) => a.number - b.number);
  if (stated.some(({ number }, index) => number !== index + 1))
    throw invalid(string, "A text's parameters are numbered {1}, {2} and so on, each once.");
  const unfilled = text.match(/(?<!\{)\{\d+\}/g)?.find((place) => Number(place.slice(1, -1)) > stated.length);
  if (unfilled) throw invalid(string, `${unfilled} has no value. Add: with (${unfilled} = $WorkflowContext/…).`);
  if (stated.length === 0) return text === '' ? undefined : plainText(text);
  const parameters = stated.map(({ value }) => bindValue(context, { node: value, text: printExpression(value) }));
  const numbered = new Map(parameters.map((one, index) => [index + 1, one]));
  return {
    text,
    parameters,
    value: { kind: 'template', text: literal(STRING, text), parameters: numbered, type: STRING },
  };
}
