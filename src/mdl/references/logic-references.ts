import { sameName } from '../../common/text.js';
import { bindMicroflow } from '../microflow/bind.js';
import { type AnyMicroflowDefinition, activitiesOf } from '../microflow/tree.js';
import type { Domain } from '../model/domain.js';
import type { AccessRule, Attribute, Element, ElementKind, Entity } from '../model/elements.js';
import { type ModelReference, toElement, toMember, toValue } from '../model/references.js';
import { xpathsOf } from '../model/rules.js';
import { xpathReferences } from '../model/xpath-references.js';
import { checkView } from '../oql/view.js';
import type { LocatedText } from '../source.js';
import { Scanner } from './scan.js';

export function named(
  { model }: Domain,
  kind: ElementKind,
  written: LocatedText | undefined,
  use: string,
): ModelReference[] {
  const element = written && model.find(kind, written.text);
  return written && element ? [toElement(element, written, use)] : [];
}

function memberNamed(domain: Domain, entity: Entity, written: LocatedText, use: string): ModelReference[] {
  const member = domain.member(entity, written.text);
  return member ? [toMember(member, written, use)] : [];
}

export function ofType(
  domain: Domain,
  { type, defaultValue }: Pick<Attribute, 'type' | 'defaultValue'>,
): ModelReference[] {
  const enumeration = type.name === 'Enumeration' && domain.model.find('enumeration', type.enumeration.text);
  if (!enumeration) return [];
  const value = defaultValue && enumeration.values.find(({ name }) => sameName(name.text, defaultValue.text));
  return [
    toElement(enumeration, type.enumeration, 'type'),
    ...(defaultValue && value ? [toValue(enumeration, value.name.text, defaultValue, 'default')] : []),
  ];
}

export function ruleReferences(domain: Domain, entity: Entity, rule: AccessRule): ModelReference[] {
  const { role, members } = rule;
  return [
    ...named(domain, 'module role', role, 'grant'),
    ...[...members.values()].flatMap(({ name }) => memberNamed(domain, entity, name, 'grant')),
    ...xpathsOf(rule).flatMap((xpath) => xpathReferences(domain, entity, xpath)),
  ];
}

function ofEntity(domain: Domain, entity: Entity): ModelReference[] {
  return [
    ...named(domain, 'entity', entity.generalization, 'generalize'),
    ...entity.attributes.flatMap((one) => [
      ...ofType(domain, one),
      ...named(domain, 'microflow', one.calculated?.by, 'calculate'),
    ]),
    ...entity.indexes.flat().flatMap(({ attribute }) => memberNamed(domain, entity, attribute, 'index')),
    ...entity.uniques.flatMap(({ members }) => members.flatMap((name) => memberNamed(domain, entity, name, 'unique'))),
    ...entity.handlers.flatMap(({ microflow }) => named(domain, 'microflow', microflow, 'event')),
    ...(entity.oql ? checkView(domain, entity).references : []),
    ...entity.rules.flatMap((rule) => ruleReferences(domain, entity, rule)),
  ];
}

/** Finds the references that a microflow's binder skips, as in an activity that cannot run. */
function unboundReferences(domain: Domain, { body }: AnyMicroflowDefinition): ModelReference[] {
  const scanner = new Scanner(domain);
  const listed = activitiesOf(body).flatMap((activity): ModelReference[] => {
    if (activity.kind === 'other') scanner.scan(activity.passage, { use: 'uses' });
    if (activity.kind === 'rest') {
      const { body: sent, returns } = activity;
      return [
        ...named(domain, 'export mapping', sent?.kind === 'mapping' ? sent.mapping : undefined, 'uses'),
        ...named(domain, 'import mapping', returns.kind === 'mapping' ? returns.mapping : undefined, 'uses'),
      ];
    }
    if (activity.kind !== 'call') return [];
    const { callee, name } = activity;
    const isFlow = callee === 'microflow' && !domain.model.find(callee, name.text);
    return isFlow ? [{ kind: 'flow', name: name.text, use: 'call', written: name }] : [];
  });
  return [...listed, ...scanner.references];
}

/** The references of an entity or a flow. The runtime needs only these, and so does not load the binder of pages. */
export function logicReferences(element: Element, domain: Domain): ModelReference[] {
  if (element.kind === 'entity') return ofEntity(domain, element);
  if (element.kind !== 'microflow' && element.kind !== 'nanoflow') return [];
  const { references } = bindMicroflow(domain, element);
  const bound = new Set(references.map(({ written }) => written.at.offset));
  return [...references, ...unboundReferences(domain, element).filter(({ written }) => !bound.has(written.at.offset))];
}
