import { didYouMean } from '../../common/near-name.js';
import { parseExpression } from '../../mdl/microflow/parse-expression.js';
import type { Activity, Expression } from '../../mdl/microflow/tree.js';
import type { Element } from '../../mdl/model/elements.js';
import { catchProblem, Problem } from '../../mdl/problems.js';
import { type MdlDialect, type Passage, Source, type Span } from '../../mdl/source.js';
import type { Cursor } from '../../mdl/syntax/cursor.js';
import { COMPARISONS } from '../../mdl/syntax/parse-xpath.js';
import { cursorOver, tokensOf } from '../../mdl/syntax/passage.js';
import { parseStoredTest, parseTestStatements, type TestStatement } from '../../mdl/tests/parse-test.js';

/** The variable that holds the value of a `@verify` query. No script can use this name. */
export const ANSWER = '(answer)';

export interface Expectation {
  readonly text: string;
  readonly condition: Expression;
  readonly query?: Passage;
}

export interface TestCase {
  name: string;
  readonly at: Span;
  /** The calls of `@setup`, then the case's own statements. */
  body: readonly TestStatement[];
  readonly expectations: Expectation[];
  /** What the error's message must contain, if an error is expected. */
  throws?: string;
  /** The case cannot be run if there are any. */
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

const DOC_COMMENT = /^[ \t]*\/\*\*[\s\S]*?(?:\*\/|(?![\s\S]))/gm;
const TAG = /^([ \t]*(?:\/\*\*|\*)?[ \t]*)@(\w+)([ \t]*)(.*?)(?:\*\/.*)?$/gm;
const TAGS = ['test', 'expect', 'verify', 'throws', 'setup', 'cleanup'];

/** In a Markdown file only the `mdl-test` blocks count. The rest becomes spaces, so that positions stay correct. */
function codeOf({ text, file }: Source): string {
  if (!/\.md$/i.test(file ?? '')) return text;
  let inside = false;
  return text.replace(/.+/g, (line) => {
    const isFence = line.trimStart().startsWith('```');
    if (isFence) inside = line.trim() === '```mdl-test';
    return inside && !isFence ? line : ' '.repeat(line.length);
  });
}

function whole<T>(passage: Passage, what: string, parse: (cursor: Cursor) => T): T {
  const cursor = cursorOver(passage);
  const parsed = parse(cursor);
  cursor.take('end', what);
  return parsed;
}

/** Parses `@verify`. The last comparison operator separates the query from the expected value. */
function readVerification({ text, at, dialect }: Passage): Expectation {
  const sign = tokensOf({ text, at, dialect }).findLast(({ key }) => Object.hasOwn(COMPARISONS, key));
  const operator = sign && COMPARISONS[sign.key];
  if (!operator)
    throw new Problem(
      'syntax',
      at,
      '@verify takes a query, a comparison and a value, as in: select count(*) from M.E = 3',
    );
  const rest = { text: text.slice(sign.end - at.offset), at: { ...at, offset: sign.end }, dialect };
  const left = { kind: 'variable', name: { text: ANSWER, at }, steps: [], at } as const;
  const condition = {
    kind: 'binary',
    operator,
    left,
    right: whole(rest, 'the end of the line', parseExpression),
    at,
  } as const;
  return { text, condition, query: { text: text.slice(0, sign.at.offset - at.offset), at, dialect } };
}

function readTag(test: TestCase, tag: string, value: Passage): void {
  const { text, at } = value;
  const parse = <T>(read: (cursor: Cursor) => T): T => whole(value, 'the end of the line', read);
  if (tag === 'test') test.name = text;
  else if (tag === 'expect') test.expectations.push({ text, condition: parse(parseExpression) });
  else if (tag === 'verify') test.expectations.push(readVerification(value));
  else if (tag === 'throws') test.throws = text && parse((cursor) => cursor.string());
  else if (tag === 'setup') {
    const name = parse((cursor) => cursor.qualifiedName('microflow'));
    const call: Activity = { kind: 'call', callee: 'microflow', name, arguments: [], annotations: [], at };
    test.body = [...test.body, { kind: 'activities', block: [call] }];
  } else if (tag !== 'cleanup') {
    // A misspelt @expect would make a case that cannot fail.
    const near = didYouMean(tag, TAGS);
    if (near) throw new Problem('syntax', at, `Unknown tag @${tag}.${near}`);
  } else if (parse((cursor) => cursor.expectOneOf({ rollback: false, none: true }))) {
    test.warnings.push(
      new Problem('no-effect', at, 'Every case is rolled back. Give data that several need with @setup.'),
    );
  }
}

const newCase = (name: string, at: Span, body: TestCase['body']): TestCase => ({
  name,
  at,
  body,
  expectations: [],
  errors: [],
  warnings: [],
});

export function storedCase({ name, body }: Element<'test'>): TestCase {
  const test = newCase(name.text, name.at, []);
  catchProblem(
    () => {
      test.body = parseStoredTest(body);
    },
    (problem) => test.errors.push(problem),
  );
  return test;
}

/**
 * Parses a test file. A doc comment with `@test` starts a case. Errors of the whole file are returned as a case too.
 */
export function parseTestFile(source: Source): TestCase[] {
  const code = codeOf(source);
  const dialect: MdlDialect = /^\s*mdl 1;/im.test(code) ? 1 : 0;
  const passage = (offset: number, text: string): Passage => ({ text, at: { source, offset }, dialect });
  const attempt = ({ errors }: TestCase, work: () => void): void =>
    catchProblem(work, (problem) => errors.push(problem));
  const readTags = (test: TestCase, comment: RegExpExecArray): void => {
    for (const { 1: lead = '', 2: tag = '', 3: gap = '', 4: value = '', index } of comment[0].matchAll(TAG)) {
      const offset = comment.index + index + `${lead}@${tag}${gap}`.length;
      attempt(test, () => readTag(test, tag.toLowerCase(), passage(offset, value.trimEnd())));
    }
  };
  const comments = [...code.matchAll(DOC_COMMENT)];
  const starts = comments.filter(([text]) =>
    [...text.matchAll(TAG)].some(({ 2: tag }) => tag?.toLowerCase() === 'test'),
  );

  const head = newCase(source.file ?? 'the file', { source, offset: 0 }, []);
  const headEnd = starts[0]?.index ?? code.length;
  for (const comment of comments) if (comment.index < headEnd) readTags(head, comment);
  attempt(head, () => {
    if (starts.length === 0)
      throw new Problem(
        'syntax',
        head.at,
        'There is no case. Each starts with a doc comment that holds @test and its name.',
      );
    if (head.expectations.length > 0 || head.throws !== undefined) {
      throw new Problem('syntax', head.at, 'Before the first @test, a doc comment may hold only @setup.');
    }
    whole(passage(0, code.slice(0, headEnd)), 'a doc comment with @test', (cursor) => {
      if (cursor.sees('mdl')) for (let count = 0; count < 3; count++) cursor.next();
      while (cursor.sees('/')) cursor.next();
    });
  });

  const cases = starts.map((comment, position) => {
    const test = newCase('', { source, offset: comment.index }, head.body);
    readTags(test, comment);
    const start = comment.index + comment[0].length;
    attempt(test, () =>
      whole(passage(start, code.slice(start, starts[position + 1]?.index)), 'a doc comment with @test', (cursor) => {
        test.body = [...test.body, ...parseTestStatements(cursor)];
        while (cursor.sees('/')) cursor.next();
      }),
    );
    if (test.throws !== undefined && test.expectations.length > 0) {
      test.errors.push(
        new Problem('syntax', test.at, 'A case with @throws leaves nothing for @expect or @verify to look at.'),
      );
    }
    return test;
  });
  return head.errors.length > 0 ? [head, ...cases] : cases;
}

/** Parses the text of a test file, or the bare statements of one case. */
export const parseCases = (text: string): TestCase[] =>
  parseTestFile(new Source(/^[\s/*]*@test\b/im.test(text) ? text : `/** @test the case */ ${text}`));
