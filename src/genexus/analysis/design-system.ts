import { sameName } from '../../common/text.js';
import { DOTTED_NAME } from '../model/names.js';
import type { XmlSpan } from '../xml/mapped-text.js';
import { type GxFinding, lineCounter } from './finding.js';
import type { Word } from './mention.js';

const HEADER = new RegExp(`^(\\s*(tokens|styles)\\s+)(${DOTTED_NAME})`, 'iu');
const NOT_CODE = /\/\*.*?(?:\*\/|$)|\/\/[^\n]*|url\([^)\n]*\)?|"[^"\n]*"|'[^'\n]*'/gis;
const IMPORT_BY_GUID = /@import\s+@?[\da-f]{8}-[\da-f]{4}-/gi;
/** The IDE gives a new section this name, and saves it without replacing it. */
const PLACEHOLDER = 'Name';

const withoutComments = (text: string): string => text.replace(NOT_CODE, (found) => found.replace(/[^\n]/g, ' '));

/** The name in `tokens Name {` or `styles Name {`. */
export function headerOf(text: string): (Word & { readonly keyword: string }) | undefined {
  const [whole, lead = '', keyword = '', name = ''] = HEADER.exec(withoutComments(text)) ?? [];
  return whole ? { keyword, text: name, start: lead.length, end: whole.length } : undefined;
}

function strayBrace(code: string): (Pick<XmlSpan, 'start'> & { message: string }) | undefined {
  const open: number[] = [];
  for (const { 0: brace, index } of code.matchAll(/[{}]/g)) {
    if (brace === '{') open.push(index);
    else if (open.pop() === undefined) return { start: index, message: '} closes nothing.' };
  }
  return open[0] === undefined ? undefined : { start: open[0], message: '{ has no }.' };
}

export function checkDesignSection(objectName: string, section: string, text: string): GxFinding[] {
  const code = withoutComments(text);
  if (code.trim() === '') return [];
  const findings: GxFinding[] = [];
  const lineAt = lineCounter(text);
  const report = (kind: string, at: number, message: string, severity: GxFinding['severity'] = 'error'): void => {
    findings.push({ severity, code: kind, section, line: lineAt(at), message });
  };
  const header = headerOf(text);
  if (!header || !sameName(header.keyword, section)) {
    report('design-system-header', 0, `The header is missing: it must start with "${section} ${objectName} {".`);
  } else if (!sameName(header.text.split('.').at(-1) ?? '', objectName)) {
    const message = `The header names ${header.text}, but the object is ${objectName}.`;
    report('design-system-header', header.start, message, header.text === PLACEHOLDER ? 'warning' : 'error');
  }
  for (const { index } of code.matchAll(IMPORT_BY_GUID))
    report('design-system-import', index, '@import takes a name, not a GUID.');
  const stray = strayBrace(code);
  if (stray) report('unbalanced-block', stray.start, stray.message);
  return findings;
}
