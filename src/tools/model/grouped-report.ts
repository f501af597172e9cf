// The short form of a long report, in which lines of one kind are counted.

import { groupBy } from '../../common/collections.js';
import type { ApplyReport } from '../../common/results.js';
import { listSome } from '../../common/text.js';

type Lists = Pick<ApplyReport, 'plan' | 'details' | 'access'>;

const NAMES_SHOWN = 3;
const STEP = /^(\w+) ([\w ]+): (.*)$/;
const GRANT = /^(\S+ \(.*?\) (?:gains|loses)) .*? on (?:[a-z ]+ )?(\S+)/;
/** Some of System's entities get a table only when the model first uses them. */
const FIRST_USE = /^(System\.\w+): persistent no -> yes$/;

/** Lines with the same key become one. A line without a key stays. */
const merged = (
  lines: readonly string[],
  keyOf: (line: string) => string | undefined,
  merge: (key: string, group: readonly string[]) => string,
): string[] =>
  [...groupBy(lines, (line) => keyOf(line) ?? line)].flatMap(([key, group]) =>
    group.length > 1 && key !== group[0] ? merge(key, group) : group,
  );

/** What is new is only counted. */
const groupedPlan = (plan: readonly string[]): string[] =>
  merged(
    plan,
    (line) => (line.startsWith('Created ') ? 'Created' : STEP.exec(line)?.slice(1, 3).join(' ')),
    (key, group) => {
      if (key !== 'Created') return `${key}: ${listSome(group.map((line) => line.slice(key.length + 2)))}`;
      const kinds = groupBy(group, (line) => STEP.exec(line)?.[2]);
      return `Created: ${[...kinds].map(([kind, own]) => `${kind} (${own.length})`).join(', ')}`;
    },
  );

/** Every role that gains or loses anything keeps a line. */
const groupedAccess = (access: readonly string[]): string[] =>
  merged(
    access,
    (line) => GRANT.exec(line)?.[1],
    (key, group) => {
      const places = new Set(group.flatMap((line) => GRANT.exec(line)?.[2] ?? []));
      return `${key} rights on ${listSome([...places], NAMES_SHOWN)}`;
    },
  );

export function grouped({ plan, details, access }: Lists): Lists {
  const firstUses = new Set(
    details.flatMap((line) => FIRST_USE.exec(line)?.[1] ?? []).map((name) => `Modified entity: ${name}`),
  );
  return {
    plan: groupedPlan(plan.filter((line) => !firstUses.has(line))),
    details: details.filter((line) => !FIRST_USE.test(line)),
    access: groupedAccess(access),
  };
}
