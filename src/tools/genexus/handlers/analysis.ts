import { shorten } from '../../../common/text.js';
import { filterObjects, nameMatcher, type ObjectFilter } from '../../../genexus/analysis/filter.js';
import {
  isUnused,
  type ObjectUse,
  pathTo,
  reach,
  usedBy,
  usedByIndexed,
  uses,
} from '../../../genexus/analysis/graph.js';
import { lint, type Severity } from '../../../genexus/analysis/lint.js';
import { validate } from '../../../genexus/analysis/validate.js';
import { readSection, SECTION_NAMES, sectionsOf } from '../../../genexus/model/sections.js';
import { ALL_OBJECTS } from '../../../genexus/store/store.js';
import type { GxContext } from './context.js';
import { type GxPageArgs, identityOf, invalid, type ObjectArgs, page, readObject } from './replies.js';

const SEARCH_SIZE = 20;
const MOST_LINES = 10;
const MOST_FINDINGS = 100;
const LONGEST_LINE = 200;

/** The part of a long line where the match is, as in a form that is all one line. */
function excerpt(line: string, wanted: string): string {
  const start = Math.max(0, line.toLowerCase().indexOf(wanted) - LONGEST_LINE / 2);
  return shorten(line.slice(start).toWellFormed().trim(), LONGEST_LINE);
}

export async function search(
  args: ObjectFilter & GxPageArgs & { pattern: string; section?: string },
  { store }: GxContext,
): Promise<object> {
  const { pattern, section: sectionName, ...filter } = args;
  const [wanted, onlyIn] = [pattern.toLowerCase(), sectionName?.toLowerCase().replace(/^all$/, '')];
  if (onlyIn && !SECTION_NAMES.includes(onlyIn))
    throw invalid(`There is no section ${sectionName}. There is ${SECTION_NAMES.join(', ')}.`);
  const kb = await store.read((outline) => filterObjects(outline, filter));
  const matches = filterObjects(kb, filter).flatMap((object) =>
    sectionsOf(object)
      .filter(({ name, form }) =>
        onlyIn ? name === onlyIn : form === 'text' || form === 'conditions' || name === 'instance',
      )
      .flatMap((section) => {
        const lines = readSection(kb, object, section).split('\n');
        const found = lines.flatMap((text, index) =>
          text.toLowerCase().includes(wanted) ? { line: index + 1, text } : [],
        );
        return found.length > 0 ? { object, section: section.name, found } : [];
      }),
  );
  return page('matches', matches, { limit: SEARCH_SIZE, ...args }, ({ object, section, found }) => ({
    ...identityOf(object),
    section,
    matchCount: found.length,
    matchLines: found.slice(0, MOST_LINES).map(({ line, text }) => ({ line, text: excerpt(text, wanted) })),
  }));
}

function linkOf({ object, mentions }: ObjectUse): object {
  const places = new Map(mentions.map(({ section, line }) => [`${section} ${line}`, { section, line }]));
  return { ...identityOf(object), count: mentions.length, places: [...places.values()].slice(0, MOST_LINES) };
}

export async function analyze(
  args: ObjectArgs & GxPageArgs & { action?: 'usedby' | 'uses' | 'dependencies'; exclude?: string },
  { store }: GxContext,
): Promise<object> {
  const { action = 'usedby', exclude } = args;
  const { kb, object } = await readObject(store, args, action === 'uses' ? undefined : ALL_OBJECTS);
  const isExcluded = exclude ? nameMatcher(exclude) : undefined;
  const kept = <Item extends Pick<ObjectUse, 'object'>>(items: readonly Item[]): Item[] =>
    items.filter((item) => !isExcluded?.(item.object));
  const results =
    action === 'dependencies'
      ? page('results', kept(reach(object, Infinity, (one) => uses(kb, one))), args, (one) => ({
          ...identityOf(one.object),
          level: one.level,
        }))
      : page('results', kept((action === 'uses' ? uses : usedBy)(kb, object)), args, linkOf);
  return { ...identityOf(object), action, ...results };
}

export async function impact(
  args: ObjectArgs & GxPageArgs & { depth?: number },
  { store }: GxContext,
): Promise<object> {
  const { depth = 2 } = args;
  const { kb, object } = await readObject(store, args, ALL_OBJECTS);
  const impacted = page(
    'impacted',
    reach(object, depth, (one) => usedByIndexed(kb, one)),
    { limit: Infinity, ...args },
    (one) => ({
      ...identityOf(one.object),
      level: one.level,
      path: pathTo(one).map(({ fullName }) => fullName),
    }),
  );
  return { root: object.fullName, depth, ...impacted };
}

export async function deadCode(args: ObjectFilter & GxPageArgs, { store }: GxContext): Promise<object> {
  const kb = await store.read(ALL_OBJECTS);
  return page(
    'candidates',
    filterObjects(kb, { type: 'Procedure', ...args }).filter((object) => isUnused(kb, object)),
    args,
    identityOf,
  );
}

export async function validateObject(target: ObjectArgs, { store }: GxContext): Promise<object> {
  const { kb, object } = await readObject(store, target, ALL_OBJECTS);
  const findings = validate(kb, object);
  const [errors = [], warnings = []] = ['error', 'warning'].map((wanted) =>
    findings.filter(({ severity }) => severity === wanted),
  );
  const unchecked = object.isGenerated('variables') ? ' Its variables are not known here, and were not checked.' : '';
  return {
    ...identityOf(object),
    valid: errors.length === 0,
    errors: errors.slice(0, MOST_FINDINGS),
    warnings: warnings.slice(0, MOST_FINDINGS),
    errorCount: errors.length,
    note: `Types and navigations are checked only by GeneXus.${unchecked}`,
  };
}

export async function lintObjects(
  args: ObjectFilter & GxPageArgs & { severity?: Severity },
  { store }: GxContext,
): Promise<object> {
  const kb = await store.read(ALL_OBJECTS);
  const findings = filterObjects(kb, args).flatMap((object) =>
    lint(kb, object).flatMap((finding) =>
      (args.severity ?? finding.severity) === finding.severity ? { object, finding } : [],
    ),
  );
  return page('findings', findings, { limit: MOST_FINDINGS, ...args }, ({ object, finding }) => ({
    ...identityOf(object),
    ...finding,
  }));
}
