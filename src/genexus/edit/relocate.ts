import { ModelwrightError } from '../../common/errors.js';
import { sameName } from '../../common/text.js';
import { headerOf } from '../analysis/design-system.js';
import { dottedWords, type Mention, spell } from '../analysis/mention.js';
import { mentionsNaming, mentionsOf } from '../analysis/mentions.js';
import { resolve, resolveOwn } from '../analysis/resolve.js';
import { tokenize } from '../code/tokens.js';
import { Envelope } from '../format/envelope.js';
import type { GxObject } from '../model/gx-object.js';
import { describeName, qualify, requireGxName } from '../model/names.js';
import { setProperties } from '../model/properties.js';
import { rootLevelOf } from '../model/structure.js';
import { replace, type Splice, setAttributes } from '../xml/splice.js';
import { childOf, mappedTextOf, type SourceElement } from '../xml/tree.js';
import type { EditPlan } from './edit-plan.js';
import { locationIn, type ObjectLocation } from './new-object.js';

const RENAMABLE = new Set(
  'Procedure WebPanel Transaction SDT API UserControl DesignSystem DataSelector DataProvider Domain Attribute ExternalObject Table SubtypeGroup'.split(
    ' ',
  ),
);
const WITHOUT_MODULE = new Set(['Attribute', 'Table', 'SubtypeGroup']);

export const canRename = (type: string): boolean => RENAMABLE.has(type);
export const canMove = (type: string): boolean => canRename(type) && !WITHOUT_MODULE.has(type);

/** Updates the attributes that hold the old name, or the default description made from it. */
function updateNameAttributes(element: SourceElement, keys: readonly string[], from: string, to: string): Splice[] {
  const next = (value: string | undefined, key: string): string | undefined => {
    if (/description/i.test(key)) return value === describeName(from) ? describeName(to) : value;
    return value !== undefined && sameName(value, from) ? to : value;
  };
  return setAttributes(element, Object.fromEntries(keys.map((key) => [key, next(element.attributes[key], key)])));
}

/** The places where an object repeats its own name: its root level, and the headers of its sections. */
function ownNameSplices(object: GxObject, to: string): Splice[] {
  const level = rootLevelOf(object);
  const info = childOf(level, 'LevelInfo');
  const headers = (['tokens', 'styles', 'apiSource'] as const).flatMap((part) => {
    const source = childOf(object.part(part), 'Source');
    if (!source) return [];
    const passage = mappedTextOf(source);
    const header = part === 'apiSource' ? tokenize(passage.text)[0] : headerOf(passage.text);
    return header && sameName(header.text, object.name) ? replace(passage.locate(header), to) : [];
  });
  return [
    ...(level ? updateNameAttributes(level, ['Name', 'Type', 'Description'], object.name, to) : []),
    ...(info
      ? [...updateNameAttributes(info, ['name', 'description'], object.name, to), ...setProperties(info, { Name: to })]
      : []),
    ...headers,
  ];
}

/** Sets an object's own name and location. Without a location, it stays where it is. */
export function setIdentity(plan: EditPlan, object: GxObject, name: string, place?: ObjectLocation): GxObject {
  return plan.edit(object, (current) => {
    const { root, attributes, properties, module } = current;
    const fullName =
      attributes.fullyQualifiedName || place?.module ? qualify(place?.module ?? module, name) : undefined;
    const placed = setAttributes(root, { ...place?.attributes, name, fullyQualifiedName: fullName });
    if (name === current.name) return placed;
    const described = properties.has('Description')
      ? []
      : updateNameAttributes(root, ['description'], current.name, name);
    return [...placed, ...described, ...setProperties(root, { Name: name }), ...ownNameSplices(current, name)];
  });
}

/** Returns the edits that make a mention resolve to `target` after the change. */
function respell(plan: EditPlan, user: GxObject, mention: Mention, length: number, target: GxObject): Splice[] {
  const { path, passage, module, isAbsolute } = mention;
  const span = { start: path[0]?.start ?? 0, end: path[length - 1]?.end ?? 0 };
  const isRenamed =
    !sameName(path[length - 1]?.text ?? '', target.name) || plan.before.get(target.id)?.name !== target.name;
  if (module) {
    const suffix = target.module && `, ${target.module}`;
    // An empty span at the very end of a text cannot be located, so use the end of the word before it.
    const { end } = passage.locate(path.at(-1) ?? span);
    return [
      ...(isRenamed ? [replace(passage.locate(span), target.name)] : []),
      replace({ start: end, end: module.text ? passage.locate(module).end : end }, suffix),
    ];
  }
  const means = (written: string): boolean =>
    resolve(plan.after, plan.current(user), { ...mention, path: [...dottedWords(written, 0), ...path.slice(length)] })
      ?.target.id === target.id;
  const sameForm = qualify(spell(path.slice(0, length - 1)), target.name);
  const written = (isAbsolute ? [target.fullName] : [sameForm, target.fullName]).find(means);
  if (written) return isRenamed || written !== sameForm ? [replace(passage.locate(span), written)] : [];
  throw new ModelwrightError(
    'CONFLICT',
    `${user.label} could no longer name ${target.label}: in its ${mention.section}, line ${mention.line}, that name would mean something else.`,
  );
}

/**
 * Keeps every mention resolving to the same object: mentions of these objects, mentions in them, and those that a new
 * name would capture.
 */
function rewriteMentions(plan: EditPlan, objects: readonly GxObject[]): Map<GxObject, Splice[]> {
  const finders = [...new Set(objects.flatMap((one) => [one.name, plan.current(one).name]))].map(mentionsNaming);
  const splices = new Map<GxObject, Splice[]>();
  for (const user of plan.before.objects) {
    const affected = objects.includes(user) ? mentionsOf(user) : [...new Set(finders.flatMap((find) => find(user)))];
    const here = affected.flatMap((mention) => {
      const meant = resolveOwn(plan.before, user, mention);
      if (!meant) return [];
      const target = plan.current(meant.target);
      const isIntact =
        target === meant.target && resolveOwn(plan.after, plan.current(user), mention)?.target === target;
      return isIntact ? [] : respell(plan, user, mention, meant.length, target);
    });
    if (here.length > 0) splices.set(user, here);
  }
  return splices;
}

/** Updates the object's name where its children name their parent, and where the KB names its start-up object. */
function updateNameReferences(plan: EditPlan, object: GxObject): void {
  const { fullName } = plan.current(object);
  for (const child of plan.before.childrenOf(object))
    plan.edit(child, ({ root }) => setAttributes(root, { parent: fullName }));
  const reference = (name: string): string => `>${object.knownType?.guid}-${name}<`;
  for (const { name, xml } of plan.after.envelopes.filter((one) => one.xml.includes(reference(object.fullName)))) {
    plan.putEnvelope(new Envelope(name, xml.replaceAll(reference(object.fullName), reference(fullName))));
  }
}

interface Relocation {
  readonly object: GxObject;
  readonly name: string;
  readonly place?: ObjectLocation;
}

function relocate(plan: EditPlan, relocations: readonly Relocation[]): void {
  const objects = relocations.map(({ object }) => object);
  const setIdentities = (): void => {
    for (const { object, name, place } of relocations) setIdentity(plan, object, name, place);
  };
  for (const { object, name, place } of relocations)
    plan.requireFreeName(object.type, place?.module ?? object.module, name, object);
  setIdentities();
  const rewrites = rewriteMentions(plan, objects);
  // Mentions are offsets in the original texts, so rewrite them first, then set the names again.
  for (const object of objects) plan.put(object);
  for (const [user, splices] of rewrites) plan.edit(user, () => splices);
  setIdentities();
  for (const object of objects) updateNameReferences(plan, object);
}

const unsupported = (object: GxObject, verb: string): ModelwrightError =>
  new ModelwrightError('UNSUPPORTED', `${object.label} cannot be ${verb} here. Do it in GeneXus.`);

export function renameObject(plan: EditPlan, object: GxObject, name: string): GxObject {
  if (!canRename(object.type)) throw unsupported(object, 'renamed');
  if (name !== object.name) relocate(plan, [{ object, name: requireGxName(name, 'an object') }]);
  return plan.current(object);
}

/** Moves an object together with what it owns, such as a transaction's pattern and its panels. */
export function moveObject(plan: EditPlan, object: GxObject, module: string): GxObject {
  if (!canMove(object.type)) throw unsupported(object, 'moved');
  const place = locationIn(plan, module);
  if (sameName(place.module, object.module)) return object;
  const inside = { module: place.module, attributes: { moduleGuid: place.attributes.moduleGuid } };
  const owned = plan.before.descendantsOf(object).map((one) => ({ object: one, name: one.name, place: inside }));
  relocate(plan, [{ object, name: object.name, place }, ...owned]);
  return plan.current(object);
}
