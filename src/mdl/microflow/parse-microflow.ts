import { printPassage } from '../print/print-passage.js';
import { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable, parseVariablePath } from '../syntax/parse-xpath.js';
import { takePassage } from '../syntax/passage.js';
import { forgetComments, takeComments } from './comments.js';
import { MICROFLOW_LIMITS } from './limits.js';
import { parseSimpleActivity, seesActivity } from './parse-activity.js';
import { parseAnnotations, parseParameterName, seesBlockEnd, skip } from './parse-clauses.js';
import { parseExpression } from './parse-expression.js';
import { parseWrittenType } from './parse-type.js';
import type { Activity, ActivityBody, AnyMicroflowDefinition, Block, ErrorHandling, Parameter } from './tree.js';

class BlockParser {
  readonly #cursor: Cursor;
  #depth = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  block(endsHere = (): boolean => false): Block {
    const cursor = this.#cursor;
    if (++this.#depth > MICROFLOW_LIMITS.blockDepth) {
      throw new Problem('limit', cursor.peek().at, `Blocks may go ${MICROFLOW_LIMITS.blockDepth} levels deep.`);
    }
    const activities: Activity[] = [];
    for (;;) {
      while (skip(cursor, ';'));
      const annotations = parseAnnotations(cursor);
      const { at } = cursor.peek();
      const comments = takeComments(cursor, 'before');
      if (this.#seesEnd() || endsHere()) {
        if (annotations.length + comments.length > 0) activities.push({ kind: 'note', at, annotations, comments });
        break;
      }
      const activity = { ...this.#activity(at), at, annotations, onError: this.#errorHandling() };
      const followed = !cursor.strict && (this.#seesEnd() || endsHere() || seesActivity(cursor));
      if (!cursor.accept(';') && !followed) throw cursor.unexpected();
      activities.push({ ...activity, comments: [...comments, ...takeComments(cursor, 'beside')] });
    }
    this.#depth--;
    return activities;
  }

  /** `case Module.Entity` is the next branch of a split. A `/` ends a case of a test file. */
  #seesEnd(): boolean {
    const cursor = this.#cursor;
    return seesBlockEnd(cursor) || cursor.sees('/') || (cursor.sees('case') && cursor.seesName(1));
  }

  #activity(at: Span): ActivityBody {
    const cursor = this.#cursor;
    if (skip(cursor, 'if')) return this.#closed('if', at, this.#branches());
    if (skip(cursor, 'case')) return this.#closed('case', at, this.#cases());
    if (skip(cursor, 'split type')) return this.#split(at);
    if (skip(cursor, 'loop')) {
      const item = parseVariable(cursor);
      cursor.expect('in');
      const list = parseVariablePath(cursor);
      skip(cursor, 'begin');
      return this.#closed('loop', at, { kind: 'loop', item, list, body: this.block() });
    }
    if (!skip(cursor, 'while')) return parseSimpleActivity(cursor);
    const condition = parseExpression(cursor);
    skip(cursor, 'begin');
    const loop = { kind: 'while', condition, body: this.block() } as const;
    const endsBare = !cursor.strict && cursor.sees('end') && (!cursor.sees('while', 1) || cursor.peek(1).startsLine);
    return endsBare && cursor.accept('end') ? loop : this.#closed('while', at, loop);
  }

  #closed<T>(word: string, opened: Span, parsed: T): T {
    const cursor = this.#cursor;
    if (skip(cursor, `end ${word}`)) return parsed;
    const { line } = opened.source.locate(opened.offset);
    const slip =
      word === 'if' ? ' A further condition is written "elsif": "else if" needs an "end if" of its own.' : '';
    throw new Problem('syntax', cursor.peek().at, `Expected "end ${word}" for the ${word} on line ${line}.${slip}`);
  }

  #then(): Block {
    this.#cursor.expect('then');
    return this.block();
  }

  #otherwise(): Block | undefined {
    return skip(this.#cursor, 'else') ? this.block() : undefined;
  }

  #branches(): ActivityBody {
    const cursor = this.#cursor;
    const branches = [];
    do branches.push({ condition: parseExpression(cursor), body: this.#then() });
    while (skip(cursor, 'elsif') || skip(cursor, 'elseif'));
    return { kind: 'if', branches, otherwise: this.#otherwise() };
  }

  #cases(): ActivityBody {
    const cursor = this.#cursor;
    const subject = parseExpression(cursor);
    const value = (): LocatedText => {
      const { at, kind } = cursor.peek();
      if (cursor.accept('( empty )') || skip(cursor, 'empty')) return { text: '', at };
      return kind === 'string' ? cursor.take('string', 'a value') : cursor.dottedName("an enumeration's value");
    };
    const values = (): LocatedText[] => {
      const all = cursor.separated(value);
      const extra = all[MICROFLOW_LIMITS.expressionTerms];
      if (extra) throw new Problem('limit', extra.at, `A when may have ${MICROFLOW_LIMITS.expressionTerms} values.`);
      return all;
    };
    const branches = [];
    cursor.expect('when');
    do branches.push({ values: values(), body: this.#then() });
    while (skip(cursor, 'when'));
    return { kind: 'case', subject, branches, otherwise: this.#otherwise() };
  }

  #split(at: Span): ActivityBody {
    const cursor = this.#cursor;
    const variable = parseVariable(cursor);
    const branches = [];
    while ((cursor.sees('case') || cursor.sees('when')) && cursor.seesName(1)) {
      cursor.next();
      const entity = cursor.qualifiedName('entity');
      skip(cursor, 'then');
      branches.push({ entity, body: this.block() });
    }
    if (branches.length === 0) return { kind: 'split', variable, branches };
    const otherwise = skip(cursor, 'when ( empty )') ? this.#then() : this.#otherwise();
    return this.#closed('split', at, { kind: 'split', variable, branches, otherwise });
  }

  #errorHandling(): ErrorHandling | undefined {
    const cursor = this.#cursor;
    if (!skip(cursor, 'on error')) return undefined;
    const kind = cursor.acceptOneOf({ continue: 'continue', rollback: 'rollback' } as const);
    if (kind) return { kind };
    const rollback = !cursor.accept('without rollback');
    const close = cursor.expectOneOf({ '{': '}', begin: 'end error' });
    const body = this.block();
    cursor.expect(close);
    return { kind: 'handler', rollback, body };
  }
}

/** Parses activities up to the word that ends their block. */
export const parseBlock = (cursor: Cursor, endsHere?: () => boolean): Block => new BlockParser(cursor).block(endsHere);

function parseParameter(cursor: Cursor): Parameter {
  const annotations = parseAnnotations(cursor);
  const name = parseParameterName(cursor);
  cursor.expect(':');
  return { name, type: parseWrittenType(cursor), annotations };
}

function parseReturns(cursor: Cursor): Pick<AnyMicroflowDefinition, 'returns' | 'resultName'> {
  const returns = skip(cursor, 'void') || skip(cursor, 'nothing') ? undefined : parseWrittenType(cursor);
  return { returns, resultName: cursor.accept('as') ? parseParameterName(cursor).text : undefined };
}

const OPTIONS = ['exposed as', 'not exposed', 'url', 'export level', 'allow concurrent', 'disallow concurrent', 'drop'];
const CLAUSES = ['returns', 'folder', 'comment', 'begin', ';'];

type Head = Pick<AnyMicroflowDefinition, 'kind' | 'name'> &
  Partial<Pick<AnyMicroflowDefinition, 'documentation' | 'applyEntityAccess' | 'excluded'>>;

/** Parses from after the name through the last `end`. */
export function parseMicroflow(cursor: Cursor, head: Head): AnyMicroflowDefinition {
  forgetComments(cursor, head.name.at);
  const folder = skip(cursor, 'folder') ? cursor.string() : undefined;
  const parameters = cursor.sees('(') ? cursor.parenthesized(() => parseParameter(cursor)) : [];
  const options: string[] = [];
  const clauses = cursor.clauses<Omit<AnyMicroflowDefinition, 'kind'>>(() => {
    if (OPTIONS.some((phrase) => cursor.sees(phrase))) {
      options.push(printPassage(takePassage(cursor, () => CLAUSES.some((word) => cursor.sees(word)))));
    }
    if (cursor.accept('returns')) return parseReturns(cursor);
    if (cursor.accept('folder')) return { folder: cursor.string() };
    return cursor.accept('comment') ? { documentation: cursor.string() } : undefined;
  });
  cursor.expect('begin');
  const body = parseBlock(cursor);
  cursor.expect('end');
  const { applyEntityAccess = false, excluded = false } = head;
  return {
    ...head,
    applyEntityAccess,
    excluded,
    folder,
    parameters,
    ...clauses,
    options: options.join(' ') || undefined,
    body,
  };
}
