import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';

/**
 * T-SQL needs no `;` between statements. So this lists every reserved word that can start one, and those with which a
 * SELECT can write (INTO, NEXT VALUE FOR) or reach another server. Any other statement needs a `;` before it.
 */
const FORBIDDEN = new Set(
  `add alter backup begin break bulk checkpoint close commit continue create dbcc deallocate declare delete deny disable drop
  dump enable exec execute for go goto grant if insert into kill load merge open opendatasource openquery openrowset print
  raiserror readtext receive reconfigure restore return revert revoke rollback save send set setuser shutdown throw truncate
  update updatetext use waitfor while writetext`.split(/\s+/),
);

// A number may not run into a word: the server reads `1DELETE` as two tokens.
const TOKEN = new RegExp(
  [
    String.raw`(\s+|--[^\r\n]*|/\*(?:(?!/\*).)*?\*/)`,
    String.raw`N?'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]|"(?:[^"]|"")*"`,
    String.raw`(?:0x[\da-f]*|\d+(?:\.\d*)?(?:e[+-]?\d+)?)(?![\w.])`,
    String.raw`@{0,2}[a-z_]\w*`,
    String.raw`<>|!=|<=|>=|/(?!\*)|[-+*%=<>(),.&|^~;]`,
  ].join('|'),
  'isy',
);

const refusal = (reason: string): ModelwrightError =>
  new ModelwrightError('READ_ONLY', `Only one SELECT can be run, and ${reason}.`, {
    hint: 'A KB is never written by SQL. Put a name that is also a keyword in [brackets].',
  });

/**
 * Checks that the query is one SELECT. Returns it rebuilt from the checked tokens, so the server cannot parse it
 * differently.
 */
export function selectOnly(query: string): string {
  const tokens: string[] = [];
  for (let at = 0; at < query.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const [token, ignored] = TOKEN.exec(query) ?? [];
    if (token === undefined) throw refusal(`this cannot be read: ${quote(query.slice(at))}`);
    if (ignored === undefined) tokens.push(token);
  }
  while (tokens.at(-1) === ';') tokens.pop();
  const words = tokens.map((token) => token.toLowerCase());
  if (words[0] !== 'select' && words[0] !== 'with') throw refusal(`this starts with ${quote(tokens[0] ?? '')}`);
  const forbidden = tokens.find((_, index) => FORBIDDEN.has(words[index] ?? ''));
  if (forbidden) throw refusal(`${forbidden.toUpperCase()} is not allowed`);
  if (words.includes(';')) throw refusal('this has several statements');
  if (tokens.some((token) => /\p{Cc}/u.test(token)))
    throw refusal('a quoted text cannot hold a line end or control character');
  return tokens.join(' ');
}
