import { InvalidValue, type Value } from '../common/scalar.js';
import { conditionSql, isReachable, isVisible, shownValue } from '../core/index.js';
import type { BoundRetrieve } from '../mdl/microflow/bound.js';
import { actionFailed, LiveObject, type MicroflowValue, toStored } from '../objects/index.js';
import { type LoadQuery, relatedValue, type Session } from '../records/index.js';
import { and, TRUE } from '../storage/sql.js';

/** No record has this id, so an object that is not stored matches nothing. */
const NO_ID = '-1';

export function argumentValue(storedAs: BoundRetrieve['arguments'][number]['storedAs'], value: MicroflowValue): Value {
  if (value instanceof LiveObject) return (value.hasRow && value.id) || NO_ID;
  const stored = toStored(storedAs, value);
  if (stored instanceof InvalidValue)
    throw actionFailed('A variable in the XPath holds a value that no field can hold.');
  return stored;
}

/** The SQL of a retrieve. With `asCaller`, what the caller may not read counts as absent. */
export function retrieveQuery(
  session: Session,
  { where, sort }: Pick<BoundRetrieve, 'where' | 'sort'>,
  values: readonly Value[],
  asCaller: boolean,
): Required<Pick<LoadQuery, 'where' | 'orderBy'>> {
  const options = {
    arguments: values,
    calendar: session.calendar,
    guards: asCaller ? { shownValue, isReachable } : undefined,
  };
  return {
    where: (row) =>
      and([asCaller ? isVisible(session, row) : TRUE, where ? conditionSql(session, row, where, options) : TRUE]),
    orderBy: (row) =>
      sort.map(({ links, member, descending }) => ({
        ...relatedValue(session, row, links, asCaller, (far) =>
          far.typed(member, asCaller ? shownValue(session, far, member) : undefined),
        ),
        descending,
        member: links.length > 0 ? undefined : member,
      })),
  };
}
