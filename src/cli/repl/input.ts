import { memberNames } from '../../mdl/model/elements.js';
import type { Model } from '../../mdl/model/model.js';
import { Problems } from '../../mdl/problems.js';
import { Source } from '../../mdl/source.js';
import { KIND_PHRASES } from '../../mdl/syntax/kinds.js';
import { LISTING_PHRASES } from '../../mdl/syntax/listings.js';
import { parseScript, VERBS } from '../../mdl/syntax/parse-script.js';
import { closes, opens, passageOf, tokensOf } from '../../mdl/syntax/passage.js';

/** These fit on a line, so Enter runs them without a `;`. */
const ONE_LINERS = /^(connect|describe|disconnect|exit|help|list|quit|search|set|show|status)$/;

/** Whether what was typed so far is whole statements, and not the start of one. */
export function isComplete(text: string): boolean {
  const tokens = tokensOf(passageOf(text));
  const keys = tokens.map(({ key }) => key);
  if (tokens.some(({ kind, text }) => kind === 'invalid' && text.includes('has no closing'))) return false;
  if (tokens.filter(opens).length > tokens.filter(closes).length) return false;
  if (keys.at(-1) === '/') return true;
  if (keys.at(-1) !== ';') return ONE_LINERS.test(keys[0] ?? '') && !keys.includes(';');
  if (!keys.includes('begin')) return true;
  if (!keys.includes('end')) return false;
  // Only the parser can tell the `end` of a microflow from that of a block in it.
  const source = new Source(text.trimEnd(), { dialect: 1 });
  const problems = new Problems([source]);
  parseScript(source, problems);
  const mayHaveEnded = keys.at(-2) === 'end' || keys.at(-2) === 'workflow';
  return problems.failed
    ? mayHaveEnded && !problems.diagnostics().some(({ message }) => message.includes('the end of the text'))
    : true;
}

/** Completes the line's last word for readline. Returns the candidates and that word. */
export function complete(line: string, model: Model): [string[], string] {
  const word = /[\w.]*$/.exec(line)?.[0] ?? '';
  const before = line
    .slice(0, line.length - word.length)
    .trim()
    .toLowerCase()
    .split(/\s+/)
    .join(' ');
  const kinds = KIND_PHRASES.map(([phrase]) => phrase);
  const phrases = [
    ...VERBS,
    ...['show', 'list'].flatMap((verb) => LISTING_PHRASES.map((phrase) => `${verb} ${phrase}`)),
    ...['create', 'create or modify', 'alter', 'drop', 'rename', 'move', 'describe'].flatMap((verb) =>
      kinds.map((kind) => `${verb} ${kind}`),
    ),
  ];
  const lead = before ? `${before} ` : '';
  const keywords = phrases.flatMap((phrase) =>
    phrase.startsWith(lead) ? phrase.slice(lead.length).split(' ', 1) : [],
  );
  const wantsMember = word.split('.').length > 2;
  const names = [...model.elements()].flatMap((one) =>
    wantsMember ? memberNames(one).map(({ text }) => `${one.name.text}.${text}`) : one.name.text,
  );
  const fits = (candidate: string): boolean => candidate.toLowerCase().startsWith(word.toLowerCase());
  const words = keywords.filter(fits);
  const isName = before !== '' && (words.length === 0 || before === 'describe');
  return [[...new Set([...words, ...(isName ? names.filter(fits) : [])])].sort(), word];
}
