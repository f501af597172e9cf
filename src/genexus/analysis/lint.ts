import { STANDARD_VARIABLES } from '../code/built-ins.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { readSection, sectionsOf } from '../model/sections.js';
import { variablesOf } from '../model/variables.js';
import { validate } from './validate.js';

export type Severity = 'error' | 'warn' | 'info';

export interface LintFinding {
  readonly rule: string;
  readonly severity: Severity;
  readonly section: string;
  readonly line: number;
  readonly snippet: string;
  readonly description: string;
}

interface LineRule extends Pick<LintFinding, 'rule' | 'severity' | 'description'> {
  readonly pattern: RegExp;
  readonly type?: string;
}

const SNIPPET_LENGTH = 160;

const LINE_RULES: readonly LineRule[] = [
  {
    rule: 'jquery-reflow',
    severity: 'warn',
    type: 'UserControl',
    pattern: /["'][^"']{0,200}:(hidden|visible)["']/,
    description: 'The :hidden and :visible selectors make the browser lay the page out again.',
  },
  {
    rule: 'inner-cdata',
    severity: 'error',
    type: 'UserControl',
    pattern: /<!\[CDATA\[/,
    description: 'GeneXus takes a script as it stands, so CDATA marks become part of the JavaScript.',
  },
  {
    rule: 'hardcoded-userid',
    severity: 'warn',
    pattern: /UserId\s*=\s*[1-9]/i,
    description: "A user's number differs from one installation to the next.",
  },
];

function unusedVariables(object: GxObject): LintFinding[] {
  if (sectionsOf(object).some(({ part }) => object.isGenerated(part))) return [];
  const used = new Set(
    [...object.xml.matchAll(/&(?:amp;)*([\p{L}\p{N}_]+)/gu)].map(([, name = '']) => name.toLowerCase()),
  );
  return variablesOf(object)
    .filter(({ name }) => !used.has(name.toLowerCase()) && !STANDARD_VARIABLES.has(name.toLowerCase()))
    .map(({ name }) => ({
      ...{ rule: 'unused-variable', severity: 'info', section: 'variables', line: 1 },
      ...{ snippet: `&${name}`, description: `&${name} is declared and never used.` },
    }));
}

/** Returns the findings of validation, plus warnings about code that is valid but ruleFindings. */
export function lint(kb: KnowledgeBase, object: GxObject): LintFinding[] {
  const sections = sectionsOf(object).filter(({ form }) => form === 'text' || form === 'conditions');
  const lines = new Map(sections.map((section) => [section.name, readSection(kb, object, section).split('\n')]));
  const at = (section: string, line: number): Pick<LintFinding, 'section' | 'line' | 'snippet'> => ({
    section,
    line,
    snippet: (lines.get(section)?.[line - 1] ?? '').trim().slice(0, SNIPPET_LENGTH),
  });
  const invalid = validate(kb, object).map(
    ({ code, severity, section, line, message }): LintFinding => ({
      rule: code,
      severity: severity === 'error' ? severity : 'warn',
      ...at(section, line),
      description: message,
    }),
  );
  const ruleFindings = LINE_RULES.flatMap(({ pattern, type = object.type, ...rule }) =>
    [...(type === object.type ? lines : [])].flatMap(([section, texts]) =>
      texts.flatMap((text, index) => (pattern.test(text) ? { ...rule, ...at(section, index + 1) } : [])),
    ),
  );
  return [...invalid, ...ruleFindings, ...unusedVariables(object)];
}
