// The inputs and grids of default pages.

import type { ValueType } from '../../microflow/bound.js';
import { printName } from '../../microflow/print-expression.js';
import { isNumeric, typeOfData } from '../../microflow/types.js';
import { type Domain, FILE_ENTITY, hasType, isCalculated, type Member, USER_ENTITY } from '../../model/domain.js';
import { bareName, type Entity } from '../../model/elements.js';
import { printString } from '../../print/print-xpath.js';
import { entityCaption, memberCaption } from './captions.js';
import { isAttribute, isLongText, labelOf, listedMembers, shownMembers } from './members.js';
import { labelled, widget } from './text.js';

type Properties = Parameters<typeof widget>[1];

const LARGEST_FILE_MB = 100;

/** The member as a step of a path. */
export const stepOf = (member: Member): string =>
  isAttribute(member) ? printName(member.name) : member.definition.name.text;

function formatOf(type: ValueType): Properties {
  if (type.kind === 'Decimal') return { DecimalPrecision: 'Auto', GroupDigits: true };
  return type.kind === 'DateTime' && type.wallClock !== 'date' ? { DateFormat: 'DateTime' } : {};
}

/** Names are in the order of the alphabet, and anything else has the newest first. */
function orderOf(domain: Domain, entity: Entity): string {
  const label = labelOf(domain, entity);
  const newest = shownMembers(domain, entity).find((one) => hasType(one, 'AutoNumber') || one.system === 'createdDate');
  const isName = label.some(({ name }) => /(name|title|label)$/i.test(name));
  if (entity.oql || (!newest && label.length === 0)) return '';
  return ` sort by ${newest && !isName ? `${stepOf(newest)} desc` : label.toReversed().map(stepOf).join(', ')}`;
}

/** An input for a value of any type. `target` is a path or a variable. */
export function input(domain: Domain, name: string, target: string, type: ValueType, more: Properties): string {
  if ('entity' in type) {
    const { entity } = type;
    const label = labelOf(domain, entity).map(stepOf);
    return widget(`combobox ${name}`, {
      ...more,
      Association: target,
      ...(label.length > 0 ? labelled('Caption', label) : { Caption: printString(entityCaption(entity)) }),
      DataSource: `database ${entity.name.text}${orderOf(domain, entity)}`,
    });
  }
  const kinds: Partial<Record<string, string>> = {
    Binary: 'filemanager',
    Boolean: 'checkbox',
    DateTime: 'datepicker',
    enumeration: 'combobox',
  };
  const kind = kinds[type.kind] ?? (more.Lines ? 'textarea' : 'textbox');
  return widget(`${kind} ${name}`, { ...more, Attribute: target, ...formatOf(type) });
}

function memberInput(domain: Domain, member: Member, prefix: string): string {
  const type: ValueType = isAttribute(member)
    ? typeOfData(domain, member.definition.type)
    : { kind: 'object', entity: member.target };
  const holder = member.name === 'Name' && member.declaredIn.name.text;
  return input(domain, prefix + member.name, stepOf(member), type, {
    Label: printString(holder === USER_ENTITY ? 'User name' : memberCaption(member)),
    Lines: isAttribute(member) && isLongText(member) && holder !== FILE_ENTITY ? 3 : undefined,
  });
}

/** The inputs that a record has besides, if it is of a specialization. Only a list view can tell types apart. */
export function specialInputs(domain: Domain, entity: Entity, special: readonly Entity[]): string[] {
  const common = new Set(domain.members(entity).map(({ id }) => id));
  const templates = special.flatMap((type) => {
    const added = shownMembers(domain, type).filter(({ id }) => !common.has(id));
    const inputs = added.map((member) => memberInput(domain, member, `${bareName(type.name.text)}_`));
    return inputs.length > 0 ? widget(`template for ${type.name.text}`, {}, inputs) : [];
  });
  const properties = { DataSource: '$currentObject', Editable: true, ReadOnlyStyle: 'Text', Class: "'special-fields'" };
  return templates.length > 0 ? [widget('listview specialFields', properties, templates)] : [];
}

/** An input for each member of the enclosing data view's object. The engine hides those that the user may not know. */
export function inputsOf(domain: Domain, entity: Entity, prefix = ''): string[] {
  const inputs = shownMembers(domain, entity).map((member) => memberInput(domain, member, prefix));
  if (!domain.isA(entity, FILE_ENTITY)) return inputs;
  const [kind, label] = domain.isA(entity, 'System.Image') ? ['imageuploader', 'Image'] : ['filemanager', 'File'];
  return [widget(`${kind} ${prefix}Contents`, { Label: `'${label}'`, MaxFileSize: LARGEST_FILE_MB }), ...inputs];
}

/** The paths of the attributes that a member's column shows. */
const pathsOf = (domain: Domain, member: Member): string[] =>
  isAttribute(member)
    ? [stepOf(member)]
    : labelOf(domain, member.target).map((one) => `${stepOf(member)}/${stepOf(one)}`);

function column(domain: Domain, member: Member, via: Member | undefined): string {
  const [paths, caption] = [pathsOf(domain, member), printString(memberCaption(member))];
  const type = isAttribute(member) ? typeOfData(domain, member.definition.type) : undefined;
  const isChoice = type?.kind === 'enumeration' || type?.kind === 'Boolean';
  const filter = isChoice ? 'dropdownfilter' : type?.kind === 'DateTime' && !member.system && 'datefilter';
  const isAmount = type && isNumeric(type) && !hasType(member, 'AutoNumber');
  return widget(
    `column ${via?.name ?? ''}${member.name}Column`,
    {
      Caption: caption,
      Attribute: paths[0],
      ...(paths.length > 1 && labelled('Content', paths)),
      ...(type && formatOf(type)),
      Alignment: isAmount ? 'right' : undefined,
    },
    filter && !via && !isCalculated(member) ? [widget(`${filter} ${member.name}Filter`, { Label: caption })] : [],
  );
}

/** The data source and the columns of a grid: of all records, or of those that refer to `$currentObject` by `via`. */
export function gridParts(domain: Domain, entity: Entity, via?: Member): { source: string; columns: string[] } {
  const members = listedMembers(domain, entity, via);
  const searched = members
    .filter((one) => !hasType(one, 'Boolean') && !isCalculated(one))
    .flatMap((one) => pathsOf(domain, one));
  const where = via ? ` where [${stepOf(via)} = $currentObject]` : '';
  const search = via || searched.length === 0 ? '' : ` search by ${searched.join(', ')}`;
  const columns = members.map((member) => column(domain, member, via));
  const name = printString(entityCaption(entity));
  return {
    source: `database ${entity.name.text}${where}${orderOf(domain, entity)}${search}`,
    columns: columns.length > 0 ? columns : [widget('column', { Caption: name, Content: name })],
  };
}
