import { invalidArgument } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { quote, sameName } from '../../common/text.js';
import { requireProperty } from '../analysis/properties.js';
import { tokenize } from '../code/tokens.js';
import { GX_LIMITS } from '../limits.js';
import type { GxObject } from '../model/gx-object.js';
import { describeName, requireGxName } from '../model/names.js';
import { setProperties } from '../model/properties.js';
import { type ScriptPatch, withScripts } from '../model/scripts.js';
import { isWritable, readSection, requireSection, sectionsOf } from '../model/sections.js';
import type { StructureMember } from '../model/structure.js';
import {
  append,
  blockTag,
  cdata,
  INDENT,
  remove,
  replace,
  type Splice,
  setAttributes,
  setContent,
  tag,
} from '../xml/splice.js';
import { childOf, childrenOf, type SourceElement } from '../xml/tree.js';
import type { EditPlan } from './edit-plan.js';
import { setGroupStructure } from './group-structure.js';
import { addChild, editPart, innerMargin } from './parts.js';
import { retype } from './retype.js';
import { setSdtStructure } from './sdt-structure.js';
import { setTransactionStructure } from './transaction-structure.js';

/** `root` has the members, and for an SDT whether it is a collection. */
export function setStructure(plan: EditPlan, object: GxObject, root: Omit<StructureMember, 'name'>): GxObject {
  const set = { SDT: setSdtStructure, Transaction: setTransactionStructure, SubtypeGroup: setGroupStructure }[
    object.type
  ];
  if (!set)
    throw invalidArgument(
      `${object.label} has no structure that can be written. SDTs, transactions and subtype groups have.`,
    );
  return set(plan, plan.current(object), { name: object.name, ...root });
}

/** Cuts after each line that ends with `;`, so that joining the pieces gives the text again. */
function splitConditions(text: string): string[] {
  const tokens = tokenize(text);
  const cuts = tokens.flatMap(({ key }, index) => {
    const next = tokens[index + 1];
    return key === ';' && next?.startsLine ? text.lastIndexOf('\n', next.start) + 1 : [];
  });
  return [0, ...cuts].map((start, index) => text.slice(start, cuts[index])).filter((piece) => piece !== '');
}

/** Replaces the items in one of a data selector's lists, and keeps the list's other content. */
function setList(
  part: SourceElement,
  listName: string,
  itemName: string,
  items: readonly (readonly string[])[],
): Splice[] {
  const list = childOf(part, listName);
  const margin = innerMargin(part);
  const xml = items.map((children) => blockTag(itemName, {}, children, margin + INDENT));
  if (!list) return [addChild(part, blockTag(listName, {}, xml, margin))];
  const [first, ...rest] = childrenOf(list, itemName);
  if (!first) return [append(list, xml)];
  return [xml.length > 0 ? replace(first, xml.join(margin + INDENT)) : remove(first), ...rest.map(remove)];
}

function parameterFields(written: string): string[] {
  const name = requireGxName(written.replace(/^&/, ''), 'a parameter');
  const fields = { Type: name === written ? 'Attribute' : 'Variable', Name: name, Description: describeName(name) };
  return Object.entries(fields).map(([field, value]) => tag(field, {}, value));
}

/** Sets a section's text. A structure is set with `setStructure` instead. */
export function setSection(plan: EditPlan, object: GxObject, sectionName: string | undefined, text: string): GxObject {
  const section = requireSection(object, sectionName);
  if (text.length > GX_LIMITS.sectionCharacters) throw overLimit('The text is too long', GX_LIMITS.sectionCharacters);
  if (!isWritable(section)) {
    const writable = sectionsOf(object)
      .filter(isWritable)
      .map(({ name }) => name);
    const hint = section.form === 'variables' ? 'Use gx_variable.' : `Writable: ${writable.join(', ') || 'none'}.`;
    throw invalidArgument(`The section ${section.name} of ${object.label} cannot be written as text.`, hint);
  }
  const current = plan.current(object);
  if (readSection(plan.before, current, section) === text && !current.isGenerated(section.part)) return current;
  return editPart(plan, object, section.part, (part) => {
    if (section.form === 'conditions') {
      return setList(
        part,
        'Level',
        'Condition',
        splitConditions(text).map((one) => [tag('Source', {}, cdata(one))]),
      );
    }
    if (section.form === 'parameters') {
      return setList(part, 'Parameters', 'Parameter', (text.match(/[^\s,]+/g) ?? []).map(parameterFields));
    }
    const source = childOf(part, 'Source');
    return [source ? setContent(source, cdata(text)) : addChild(part, tag('Source', {}, cdata(text)))];
  });
}

export function setScripts(plan: EditPlan, object: GxObject, patches: readonly ScriptPatch[]): GxObject {
  if (object.type !== 'UserControl') throw invalidArgument(`${object.label} has no scripts. User controls have.`);
  const definition = readSection(plan.before, plan.current(object), requireSection(object, 'properties'));
  return setSection(plan, object, 'properties', withScripts(definition, patches));
}

export function setProperty(plan: EditPlan, object: GxObject, property: string, written: string): GxObject {
  if (sameName(property, 'Name'))
    throw invalidArgument('A name is changed with gx_rename, which also rewrites its uses.');
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_:. -]*$/u.test(property))
    throw invalidArgument(`${quote(property)} is not the name of a property.`);
  const { name, value } = requireProperty(plan.before, object, property, written);
  return plan.edit(object, ({ root, properties }) => {
    if (name === 'Description') {
      return [...setAttributes(root, { description: value }), ...setProperties(root, { Description: value })];
    }
    const isType = name === 'ATTCUSTOMTYPE' || name === 'idBasedOn';
    return setProperties(
      root,
      isType ? retype(plan.before, object.module, properties, { type: value }) : { [name]: value },
    );
  });
}
