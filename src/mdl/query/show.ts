import { groupBy } from '../../common/collections.js';
import type { TableRow } from '../../common/results.js';
import { isUntouched } from '../built-ins.js';
import type { Domain } from '../model/domain.js';
import { bareName, type Element, type ElementKind, type Entity, moduleOf } from '../model/elements.js';
import { printType } from '../print/print-element.js';
import { printRights, sortedRules } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import type { Written } from '../source.js';
import type { Listing } from '../syntax/statements.js';

const joined = (names: readonly Written[]): string => names.map(({ text }) => text).join(', ');

const identify = (element: Element): TableRow => ({
  QualifiedName: element.name.text,
  Module: moduleOf(element) ?? null,
  Name: bareName(element.name.text),
});

export function accessRows(entity: Entity): TableRow[] {
  return sortedRules(entity).map((rule) => {
    const { granted, excepted } = printRights(rule);
    const where = printXPath(rule.xpath) || null;
    return { Entity: entity.name.text, Role: rule.role.text, Rights: granted, Except: excepted || null, Where: where };
  });
}

function moduleRows({ model }: Domain): TableRow[] {
  const contents = groupBy(model.elements(), moduleOf);
  return model.all('module').flatMap((module) => {
    const inside = contents.get(module.name.text) ?? [];
    if (isUntouched(module) && inside.every(isUntouched)) return [];
    const count = (kind: ElementKind): number => inside.filter((element) => element.kind === kind).length;
    return {
      Name: module.name.text,
      Entities: count('entity'),
      Associations: count('association'),
      Enumerations: count('enumeration'),
      Constants: count('constant'),
      Roles: count('module role'),
    };
  });
}

/** Built-ins that no script has changed are listed only when their module is asked for. */
export function showRows(domain: Domain, listing: Listing, module: Element<'module'> | undefined): TableRow[] {
  const all = <Kind extends ElementKind>(kind: Kind): Element<Kind>[] =>
    domain.model
      .all(kind)
      .filter((element) => (module ? moduleOf(element) === module.name.text : !isUntouched(element)));
  switch (listing) {
    case 'module':
      return moduleRows(domain);
    case 'entity':
      return all('entity').map((entity) => ({
        ...identify(entity),
        Type: domain.isStored(entity) ? 'Persistent' : 'Non-persistent',
        Generalization: entity.generalization?.text ?? null,
        Attributes: entity.attributes.length,
        AccessRules: entity.rules.length,
      }));
    case 'association':
      return all('association').map((association) => {
        const { from, to, type, owner, onDelete } = association;
        return {
          ...identify(association),
          From: from.text,
          To: to.text,
          Type: type,
          Owner: owner,
          OnDelete: onDelete.action,
        };
      });
    case 'enumeration':
      return all('enumeration').map((one) => ({
        ...identify(one),
        Values: joined(one.values.map(({ name }) => name)),
      }));
    case 'constant':
      return all('constant').map((one) => ({
        ...identify(one),
        Type: printType(one.type),
        Default: one.defaultValue?.text ?? null,
      }));
    case 'module role':
      return all('module role').map((role) => ({ ...identify(role), Description: role.documentation ?? null }));
    case 'user role':
      return all('user role').map(({ name, moduleRoles, manageAllRoles }) => ({
        Name: name.text,
        ModuleRoles: joined(moduleRoles),
        ManageAllRoles: manageAllRoles,
      }));
    case 'demo user':
      return all('demo user').map(({ name, entity, userRoles }) => ({
        Name: name.text,
        Entity: entity?.text ?? null,
        UserRoles: joined(userRoles),
      }));
    case 'project security':
      return domain.model
        .all('security')
        .map(({ level, demoUsers }) => ({ SecurityLevel: level, DemoUsers: demoUsers }));
    case 'security matrix':
      return all('entity').flatMap(accessRows);
    case 'structure':
      return all('entity').map((entity) => ({
        Entity: entity.name.text,
        Members: domain
          .members(entity)
          .map((member) => {
            if (member.kind === 'attribute') return `${member.name}: ${printType(member.definition.type)}`;
            return `${member.name} -> ${member.target.name.text}${member.kind === 'set' ? '[]' : ''}`;
          })
          .join(', '),
      }));
  }
}
