import type { TableRow } from '../../common/results.js';
import { isUntouched } from '../built-ins.js';
import { printWrittenType } from '../microflow/print-expression.js';
import type { Domain, Member } from '../model/domain.js';
import { type Element, moduleOf } from '../model/elements.js';
import { printType } from '../print/print-element.js';
import { joinNames } from '../print/print-parts.js';
import type { QueryStatement } from '../syntax/statements.js';
import { asOneTable, moduleRows, printParameters } from './show.js';

const DOCUMENTS = ['microflow', 'nanoflow', 'java action', 'page', 'snippet', 'workflow'] as const;

function describeMember(member: Member, withType: boolean): string {
  if (member.kind !== 'attribute')
    return `${member.name} -> ${member.target.name.text}${member.kind === 'set' ? '[]' : ''}`;
  return withType ? `${member.name}: ${printType(member.definition.type)}` : member.name;
}

function outlineOf(element: Element, withTypes: boolean): string | null {
  if (element.kind === 'enumeration') return joinNames(element.values.map(({ name }) => name));
  if (element.kind === 'constant') return printType(element.type);
  if (!('parameters' in element)) return null;
  const parameters = withTypes ? printParameters(element) : joinNames(element.parameters.map(({ name }) => name));
  return `(${parameters})${element.returns ? ` returns ${printWrittenType(element.returns)}` : ''}`;
}

/** Depth 1 is the modules, 2 adds what they hold, and 3 the types. */
export function structureRows(
  domain: Domain,
  { depth, module, all }: Extract<QueryStatement, { kind: 'show-structure' }>,
): TableRow[] {
  const { model } = domain;
  const within = module && model.require('module', module).name.text;
  if (depth !== undefined && depth <= 1)
    return moduleRows(model, all || Boolean(within)).filter(({ Name }) => !within || Name === within);
  const isListed = (element: Element): boolean =>
    within ? moduleOf(element) === within : all || !isUntouched(element);
  const withTypes = depth !== 2;
  const entities = model.all('entity').filter(isListed);
  const documents = [...(depth ? (['enumeration', 'constant'] as const) : []), ...DOCUMENTS].flatMap((kind) =>
    model.all(kind),
  );
  const rows = [
    ...entities.map((entity) => ({
      Entity: entity.name.text,
      Members: domain
        .members(entity)
        .map((member) => describeMember(member, withTypes))
        .join(', '),
    })),
    ...documents
      .filter(isListed)
      .map((one) => ({ Document: `${one.kind} ${one.name.text}`, Members: outlineOf(one, withTypes) })),
  ];
  // The long column goes last.
  return asOneTable(rows).map(({ Members = null, ...names }) => ({ ...names, Members }));
}
