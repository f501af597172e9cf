import { clause, indented, spaced } from '../print/print-parts.js';
import { printPassage, wordSet } from '../print/print-passage.js';
import type { Passage } from '../source.js';
import { type Clause, NOTE_KEY, type WorkflowBranch, type WorkflowDefinition, type WorkflowStep } from './tree.js';

const keywords = wordSet('api default false groups interrupting microflow non timer true users xpath');

const printWords = (words: Passage): string => printPassage(words, { keywords });
const printClause = ({ key, value }: Clause): string => spaced(key, printWords(value));

/** Paths are numbered afresh, so that adding or dropping one leaves no gap. */
function printBranch({ kind, label, steps }: WorkflowBranch, index: number, all: readonly WorkflowBranch[]): string[] {
  const number = index + 1 - all.findIndex((one) => one.kind === kind);
  const head = kind === 'path' ? `path ${number}` : spaced(kind === 'boundary event' && kind, printWords(label));
  const lines = steps.length > 0 ? [`${head} {`, ...indented(steps.flatMap(printStep)), '}'] : [`${head} { }`];
  if (kind !== 'outcome') return lines;
  return [...(all[index - 1]?.kind === 'outcome' ? [] : ['outcomes']), ...indented(lines)];
}

export function printStep({ kind, subject, clauses, branches }: WorkflowStep): string[] {
  const notes = clauses.filter(({ key }) => key === NOTE_KEY);
  const details = [...clauses.filter((one) => !notes.includes(one)).map(printClause), ...branches.flatMap(printBranch)];
  const lines = [...notes.map(printClause), spaced(kind, printPassage(subject)), ...indented(details)];
  return lines.with(-1, `${lines.at(-1)};`);
}

export function printWorkflow({ name, folder, clauses, steps }: WorkflowDefinition): string {
  const header = [...clauses.map(printClause), ...(folder ? [clause('folder', folder).trim()] : [])];
  const body = indented(steps.flatMap(printStep));
  return [`create or modify workflow ${name.text}`, ...indented(header), 'begin', ...body, 'end workflow'].join('\n');
}
