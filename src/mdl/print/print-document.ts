import { compareText } from '../../common/text.js';
import {
  amendmentsOf,
  type Definition,
  type ElementKind,
  isCodeAction,
  isKeptAsText,
  moduleOf,
  rolesOf,
  type WrittenSettings,
} from '../model/elements.js';
import { GRANT_VERBS, isGuardedKind } from '../model/kinds.js';
import { SETTING_NAMES, SETTINGS } from '../model/settings.js';
import { printView } from '../pages/print-page.js';
import type { Passage } from '../source.js';
import { folderIn } from '../syntax/parse-kept.js';
import { printWorkflow } from '../workflows/print-workflow.js';
import { printModuleName, spaced } from './print-parts.js';
import { printPassage, wordSet } from './print-passage.js';
import { printString } from './print-xpath.js';

const OQL_KEYWORDS = wordSet(
  `all and as asc avg between by case cast coalesce count datepart desc distinct else end exists false from full group having
  in inner is join left like limit max min not null offset on or order outer right select sum then true union when where`,
);
const SIGNATURE_KEYWORDS = wordSet('as boolean datetime decimal integer list long not null of returns string void');
const KEYWORDS: Partial<Record<ElementKind, ReadonlySet<string>>> = {
  navigation: wordSet('call for found home icon item login menu microflow nanoflow not page show'),
  'java action': SIGNATURE_KEYWORDS,
  'javascript action': SIGNATURE_KEYWORDS,
};

export const printOql = (oql: Passage): string => printPassage(oql, { lines: true, within: 1, keywords: OQL_KEYWORDS });

const printKept = (text: Passage, keywords?: ReadonlySet<string>): string =>
  printPassage(text, { lines: true, keywords });

const printFlowName = (text: string): string =>
  /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(text) ? text : printString(text);

/** Prints a definition's kind and name as a statement writes them. */
function subjectOf({ kind, name: { text } }: Definition): string {
  switch (kind) {
    case 'flow access':
      return `flow ${printFlowName(text)}`;
    case 'settings':
      return kind;
    case 'external entities':
      return `${kind} from ${text}`;
    case 'configuration':
      return `${kind} ${printString(text)}`;
    default:
      return `${kind} ${kind === 'module' ? printModuleName(text) : text}`;
  }
}

function printGrant(definition: Definition): string | undefined {
  const roles = rolesOf(definition).map(({ text }) => text);
  if (!isGuardedKind(definition.kind) || roles.length === 0) return undefined;
  return `grant ${GRANT_VERBS[definition.kind]} on ${subjectOf(definition)} to ${roles.sort(compareText).join(', ')}`;
}

/** Each setting that changes results, as it follows `alter settings`. */
export const printSettings = (settings: WrittenSettings): string[] =>
  SETTING_NAMES.flatMap((name) => {
    const value = settings[name];
    return value ? `${SETTINGS[name].section} ( ${name}: ${printString(value.text)} )` : [];
  });

function printStatement(definition: Definition): string {
  switch (definition.kind) {
    case 'settings':
      return `alter settings runtime ( AfterStartupMicroflow: ${printString(definition.afterStartup?.text ?? '')} )`;
    case 'page':
    case 'snippet':
    case 'fragment':
      return printView(definition);
    case 'workflow':
      return printWorkflow(definition);
  }
  // The only other kind is a flow's access, whose whole text is its grant.
  if (!isKeptAsText(definition)) return printGrant(definition) ?? '';
  const body = printKept(definition.body, KEYWORDS[definition.kind]);
  return spaced(
    'create or modify',
    subjectOf(definition),
    definition.kind === 'test' ? body.replace(/\s+end$/i, '\nend') : body,
  );
}

/** Prints the first statement of a document that is stored but not run, without its `;`. */
export function printDocument(definition: Definition): string {
  return `${'excluded' in definition && definition.excluded ? '@excluded\n' : ''}${printStatement(definition)}`;
}

/** A document that is stored as written may name an old folder, so a later move is printed as its own statement. */
function printMove(definition: Definition): string | undefined {
  if (!isKeptAsText(definition) || definition.folder === folderIn(definition.body)) return undefined;
  const destination = definition.folder ? `folder ${printString(definition.folder)}` : `"${moduleOf(definition)}"`;
  return `move ${subjectOf(definition)} to ${destination}`;
}

function printReplacement(definition: Definition): string | undefined {
  const { kind, name } = (isCodeAction(definition) && definition.replacement) || {};
  return name && `alter ${subjectOf(definition)} run ${kind} ${printFlowName(name.text)}`;
}

export function printAfterDefinition(definition: Definition): string[] {
  return [
    ...(definition.kind === 'settings' ? printSettings(definition).map((text) => `alter settings ${text}`) : []),
    ...amendmentsOf(definition).map(({ text }) => `alter ${subjectOf(definition)} ${printKept(text)}`),
    printReplacement(definition),
    printMove(definition),
    definition.kind === 'flow access' ? undefined : printGrant(definition),
  ].flatMap((statement) => (statement ? `${statement};` : []));
}
