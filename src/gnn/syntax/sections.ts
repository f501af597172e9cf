import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { splitComment } from './names.js';
import type { GnnLine, GnnSection } from './tree.js';

export const DECLARING_SECTIONS = ['StateSpaceBlock', 'ObservationBlock', 'ControlBlock', 'PreferenceBlock'];

export const STANDARD_SECTIONS = [
  'GNNSection',
  'GNNVersionAndFlags',
  'ModelName',
  'ModelAnnotation',
  ...DECLARING_SECTIONS,
  'Connections',
  'InitialParameterization',
  'Equations',
  'Time',
  'ActInfOntologyAnnotation',
  'ModelParameters',
  'Footer',
  'Signature',
];

const spelling = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
const STANDARD_BY_SPELLING = new Map(STANDARD_SECTIONS.map((name) => [spelling(name), name]));

const RULE = /^-{3,}\s*$/;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;

/** The sections and comments of one model. */
export interface Outline {
  readonly sections: GnnSection[];
  readonly comments: GnnLine[];
}

interface OpenSection extends Omit<GnnSection, 'text'> {
  readonly lines: string[];
  readonly followsRule: boolean;
}

function headingOf(line: string): Pick<GnnSection, 'name' | 'isStandard'> | undefined {
  const [, gap, rest] = /^ {0,3}##(?!#)(\s*)(.*)$/.exec(line) ?? [];
  const written = splitComment(rest ?? '').code;
  const standard = STANDARD_BY_SPELLING.get(spelling(written));
  if (standard) return { name: standard, isStandard: true };
  return gap && written ? { name: written, isStandard: false } : undefined;
}

/** The number of lines that YAML front matter takes, rules included. */
function frontMatterLength(lines: readonly string[]): number {
  if (!RULE.test(lines[0] ?? '')) return 0;
  const end = lines.findIndex((line, index) => index > 0 && (RULE.test(line) || headingOf(line)?.isStandard));
  return RULE.test(lines[end] ?? '') ? end + 1 : 0;
}

function readSections(lines: readonly string[], first: number): OpenSection[] {
  const sections: OpenSection[] = [];
  let fence: string | undefined;
  let followsRule = false;
  for (let index = first; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const mark = FENCE.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    // A heading inside a code fence is only quoted, so it starts no section.
    const heading = fence ? undefined : headingOf(line);
    const isRule = !fence && RULE.test(line);
    if (heading) sections.push({ ...heading, line: index + 1, lines: [], followsRule });
    else sections.at(-1)?.lines.push(mark || isRule ? '' : line);
    followsRule = isRule || (followsRule && !heading);
  }
  return sections;
}

/**
 * A horizontal rule may be mere decoration, so it starts a new model only if a standard section is repeated after it.
 */
function splitAtRules(sections: readonly OpenSection[]): OpenSection[][] {
  const parts: OpenSection[][] = [];
  for (const section of sections) {
    if (section.followsRule || parts.length === 0) parts.push([]);
    parts.at(-1)?.push(section);
  }
  const models: OpenSection[][] = [[]];
  const seen = new Set<string>();
  for (const part of parts) {
    if (seen.has('StateSpaceBlock') && part.some(({ name, isStandard }) => isStandard && seen.has(name))) {
      if (models.push([]) > GNN_LIMITS.modelsPerFile)
        throw overLimit('The text holds too many models', GNN_LIMITS.modelsPerFile);
      seen.clear();
    }
    for (const section of part) {
      seen.add(section.name);
      models.at(-1)?.push(section);
    }
  }
  return models;
}

function commentsOf(lines: readonly string[], firstLine: number): GnnLine[] {
  return lines.flatMap((line, index) => {
    const text = line.includes('#') ? splitComment(line).comment : '';
    return text ? [{ text, line: firstLine + index }] : [];
  });
}

/** Always at least one outline, though it may have no sections. */
export function outlinesOf(text: string): { frontMatter: string | null; outlines: Outline[] } {
  const lines = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/, GNN_LIMITS.lines + 1);
  if (lines.length > GNN_LIMITS.lines) throw overLimit('The model has too many lines', GNN_LIMITS.lines);
  const skipped = frontMatterLength(lines);
  const sections = readSections(lines, skipped);
  const preamble = commentsOf(lines.slice(skipped, (sections[0]?.line ?? 1) - 1), skipped + 1);
  return {
    frontMatter: skipped > 0 ? lines.slice(1, skipped - 1).join('\n') : null,
    outlines: splitAtRules(sections).map((own, index) => ({
      sections: own.map(({ name, isStandard, line, lines }) => ({ name, isStandard, line, text: lines.join('\n') })),
      comments: [...(index === 0 ? preamble : []), ...own.flatMap(({ lines, line }) => commentsOf(lines, line + 1))],
    })),
  };
}
