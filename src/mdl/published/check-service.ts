import { sameName } from '../../common/text.js';
import type { Checker } from '../check/checker.js';
import { type Domain, domainOf } from '../model/domain.js';
import type { Element, Entity } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { bindService, servedServices } from './bind-service.js';
import type { BoundService } from './bound.js';
import { printPath, shapeOf } from './paths.js';

const placesOf = ({ base, operations }: BoundService): Map<string, string> =>
  new Map([base, ...operations.map(({ segments }) => segments)].map((path) => [shapeOf(path), printPath(path)]));

function faultsOf(domain: Domain, service: BoundService): Problem[] {
  const { element, errors, whyNotServed } = service;
  const others = whyNotServed ? [] : servedServices(domain).filter((other) => other !== service);
  const own = placesOf(service);
  const clashes = others.flatMap((other) => {
    const [, path] = [...placesOf(other)].find(([shape]) => own.has(shape)) ?? [];
    const message = `${element.name.text} and ${other.element.name.text} are both published at ${path}.`;
    return path ? new Problem('duplicate-name', element.name.at, message) : [];
  });
  return [...errors, ...clashes];
}

/** A mapping of records obeys the caller's rules, so it does nothing for callers who have none. */
function missingRules({ model }: Domain, { element, authentication, operations }: BoundService): Problem[] {
  const guestRole = model.find('user role', model.find('security', 'app')?.guestRole?.text ?? '');
  const isCaller = (role: LocatedText): boolean => element.roles.some(({ text }) => sameName(text, role.text));
  const userRoles = model.all('user role').filter(({ moduleRoles }) => moduleRoles.some(isCaller));
  const roles = authentication.admitsGuests
    ? (guestRole?.moduleRoles ?? [])
    : [...element.roles, ...userRoles.flatMap(({ moduleRoles }) => moduleRoles)];
  const hasRule = ({ rules }: Entity): boolean =>
    rules.some(({ role }) => roles.some(({ text }) => sameName(text, role.text)));
  const who = authentication.admitsGuests ? 'guests have no' : 'no role of the service has a';
  return operations.flatMap((operation) =>
    (operation.kind === 'broken' ? [] : [...operation.arguments, operation.result]).flatMap((use) => {
      const unruled = 'guarded' in use && use.guarded.find((entity) => !hasRule(entity));
      if (!unruled) return [];
      const message = `${use.mapping.name} runs with the caller's rights, and ${who} rule on ${unruled.name.text}.`;
      return new Problem('misleading', operation.at, message);
    }),
  );
}

function adviceOn(domain: Domain, service: BoundService): Problem[] {
  const { name, roles } = service.element;
  if (service.whyNotServed) return [];
  const warning = (message: string): Problem => new Problem('misleading', name.at, message);
  if (service.authentication.admitsGuests) {
    const open = `${name.text} has "Authentication: none", so anyone who reaches the server may call it.`;
    return [warning(open), ...missingRules(domain, service)];
  }
  if (roles.length > 0) return missingRules(domain, service);
  const grant = `grant access on published rest service ${name.text} to Module.Role`;
  return [warning(`No role may call ${name.text}, so only the owner can. Add: ${grant};`)];
}

/** A fault that the stored service had before blocks no change, unless that change turns the service on. */
export function checkService(checker: Checker, element: Element<'published rest service'>): void {
  if (element.excluded) return;
  const service = bindService(checker.domain, element);
  const faults = faultsOf(checker.domain, service);
  const [base, held] = [domainOf(checker.base), checker.base.byId(element.id)];
  const before = faults.length > 0 && held?.kind === element.kind ? bindService(base, held) : undefined;
  const known = new Set(before?.isEnabled ? faultsOf(base, before).map(({ text }) => text) : []);
  const isTolerated = ({ at, text, code }: Problem): boolean =>
    code === 'not-run' || (at?.source.stored ? !service.isEnabled || known.has(text) : at?.source.lenient === true);
  checker.report({
    errors: faults.filter((fault) => !isTolerated(fault)),
    warnings: [...faults.filter(isTolerated), ...adviceOn(checker.domain, service)],
  });
}
