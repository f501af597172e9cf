import { isObject, sameName } from '../../common/text.js';
import { InvalidDocument, readDefinitions } from '../documents.js';
import type { Domain } from '../model/domain.js';
import type { AccessRule, Element, Entity } from '../model/elements.js';
import { isOfPages, isOnlyStored } from '../model/kinds.js';
import type { ModelReference } from '../model/references.js';
import { examinePage } from '../pages/bind.js';
import { printDefinition, printElement } from '../print/print-element.js';
import { wordSet } from '../print/print-passage.js';
import { bareKey, Problem } from '../problems.js';
import { ruleReferences } from '../references/logic-references.js';
import { referencesOf } from '../references/references-of.js';
import { scanDocument } from '../references/scan-documents.js';
import { type LocatedText, Source, type Span } from '../source.js';
import { bindWorkflow } from '../workflows/bind-workflow.js';

/** Returns the new segments of a name, or undefined if it stays as it is. */
export type Respelling = (reference: ModelReference, segments: readonly string[]) => readonly string[] | undefined;

const NAME = /(['@]*(?:\[%UserRole_)?)((?:"[^"\n]*"|`[^`\n]*`|\w+)(?:\.(?:"[^"\n]*"|`[^`\n]*`|\w+))*)/iy;
/** These words must be quoted as bare names, or they would be read as keywords of an expression or a query. */
const NEEDS_QUOTES = wordSet(
  'all and as asc by case desc distinct div else empty end false from group if in is join mod not null on or order select sort then true union when where',
);

/** Returns the edit for the name at the offset. Unchanged segments keep their spelling. */
function editAt(
  text: string,
  offset: number,
  reference: ModelReference,
  respell: Respelling,
): { start: number; end: number; text: string } | undefined {
  NAME.lastIndex = offset;
  const [, lead = '', name] = NAME.exec(text) ?? [];
  const written = name?.match(/"[^"]*"|`[^`]*`|\w+/g) ?? [];
  const segments = written.map((segment) => segment.replace(/["`]/g, ''));
  const next = name === undefined ? undefined : respell(reference, segments);
  if (!name || !next) return undefined;
  const mayQuote = next.length === 1 && !/['%]/.test(lead);
  const spelled = next.map((segment, index) => {
    if (segment === segments[index]) return written[index];
    return mayQuote && NEEDS_QUOTES.has(segment.toLowerCase()) ? `"${segment}"` : segment;
  });
  const start = offset + lead.length;
  return { start, end: start + name.length, text: spelled.join('.') };
}

function spliced(text: string, references: readonly ModelReference[], respell: Respelling): string {
  const edits = references.flatMap(
    (one) => (one.written.at.source.text === text && editAt(text, one.written.at.offset, one, respell)) || [],
  );
  let result = '';
  let from = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start)) {
    if (edit.start < from) continue;
    result += text.slice(from, edit.start) + edit.text;
    from = edit.end;
  }
  return result + text.slice(from);
}

/** A copy of plain data in which the names at these places have new texts. */
function withTexts<T>(value: T, texts: ReadonlyMap<Span, string>): T {
  if (Array.isArray(value)) return value.map((item) => withTexts(item, texts)) as T;
  if (!isObject(value) || value instanceof Source) return value;
  const text = typeof value.text === 'string' ? texts.get(value.at as Span) : undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, key === 'at' ? item : withTexts(item, texts)]);
  return { ...Object.fromEntries(entries), ...(text !== undefined && { text }) } as T;
}

/**
 * Rewrites a rule as data, not as text. A printed rule can be a grant and a revoke that repeat one XPath, and if only
 * one of them were rewritten, the member that the revoke hides would become readable.
 */
function respellRule(domain: Domain, entity: Entity, rule: AccessRule, respell: Respelling): AccessRule {
  const texts = new Map<Span, string>();
  for (const reference of ruleReferences(domain, entity, rule)) {
    const { text, at } = reference.written;
    const edit = editAt(text, 0, reference, respell);
    if (edit) texts.set(at, text.slice(0, edit.start) + edit.text.replaceAll('"', '') + text.slice(edit.end));
  }
  if (texts.size === 0) return rule;
  const members = withTexts([...rule.members.values()], texts).map((one) => [bareKey(one.name.text), one] as const);
  const { role, xpath, check } = rule;
  return { ...rule, ...withTexts({ role, xpath, check }, texts), members: new Map(members) };
}

function reread(element: Element, text: string, at: Span): Element {
  try {
    return { ...element, ...readDefinitions(text)[0] } as Element;
  } catch (error) {
    if (!(error instanceof InvalidDocument)) throw error;
    throw new Problem(
      'in-use',
      at,
      `The new name cannot stand where the ${element.kind} ${element.name.text} has the old one.`,
    );
  }
}

const missingNames = (problems: readonly Problem[]): LocatedText[] =>
  problems.flatMap(({ at, missing }) => (at && missing ? { text: missing, at } : []));

function unresolvedIn(domain: Domain, element: Element): LocatedText[] {
  if (element.kind === 'workflow') return missingNames(bindWorkflow(domain, element).errors);
  if (!isOfPages(element))
    return isOnlyStored(element.kind) ? scanDocument(domain, element).unresolved.map(({ name }) => name) : [];
  const { errors, warnings, doubts } = examinePage(domain, element);
  return missingNames([...errors, ...warnings, ...doubts]);
}

/** An unresolved name still mentions its module, so it must follow when the module is renamed. */
function mentionsIn(domain: Domain, element: Element): ModelReference[] {
  const modules = unresolvedIn(domain, element).map(
    (name): ModelReference => ({ kind: 'module', name: name.text, use: 'uses', written: name }),
  );
  return [...referencesOf(element, domain), ...modules];
}

/** Returns the element with its references rewritten, or the same object if none change. `domain` has the old names. */
export function respelled(domain: Domain, element: Element, respell: Respelling, at: Span): Element {
  const text = element.kind === 'entity' ? printDefinition(element) : printElement(element);
  const next = spliced(text, mentionsIn(domain, reread(element, text, at)), respell);
  const rewritten = next === text ? element : reread(element, next, at);
  if (element.kind !== 'entity' || rewritten.kind !== 'entity') return rewritten;
  const rules = element.rules.map((rule) => respellRule(domain, element, rule, respell));
  return rewritten === element && rules.every((rule, index) => rule === element.rules[index])
    ? element
    : { ...rewritten, rules };
}

/** For an element that gets another name, another module, or both. */
export function elementRespelling({ kind, name }: Element, to: string): Respelling {
  const holds = kind === 'entity' ? 'attribute' : kind === 'enumeration' ? 'enumeration value' : undefined;
  const parts = to.split('.');
  return (reference, segments) => {
    const startsWithIt = sameName(segments.slice(0, 2).join('.'), name.text);
    const isIt = reference.kind === kind && sameName(reference.name, name.text);
    if ((isIt || reference.kind === holds) && startsWithIt) return [...parts, ...segments.slice(2)];
    return isIt ? [...segments.slice(0, -1), ...parts.slice(-1)] : undefined;
  };
}

export function moduleRespelling(name: string, to: string): Respelling {
  return ({ kind }, [first = '', ...rest]) => {
    const isQualified = rest.length >= (kind === 'attribute' || kind === 'enumeration value' ? 2 : 1);
    return isQualified && sameName(first, name) ? [to, ...rest] : undefined;
  };
}

export function memberRespelling(holder: Element, member: string, to: string): Respelling {
  const kind = holder.kind === 'entity' ? 'attribute' : 'enumeration value';
  return (reference, segments) =>
    reference.kind === kind && sameName(reference.name, `${holder.name.text}.${member}`)
      ? segments.with(-1, to)
      : undefined;
}
