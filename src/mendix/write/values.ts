import { parseJsonStructure } from '../../mdl/mappings/json-structure.js';
import { bareName, type Element, type EnumerationValue } from '../../mdl/model/elements.js';
import { primitiveName } from '../encode/actions.js';
import type { Json, Part } from '../part.js';
import { Members } from './members.js';
import {
  add,
  type ChangeOf,
  findNamed,
  firstOf,
  type PlanContext,
  rootOf,
  type StudioChange,
  type StudioEdit,
  setChanged,
  setText,
  type Task,
  unfixable,
} from './task.js';

const CONSTANT_TYPES = ['String', 'Integer', 'Decimal', 'Boolean', 'DateTime'];

export const creation = ({ name, folder }: { name: { text: string }; folder?: string }, content: Json): StudioEdit => ({
  kind: 'create',
  what: `the document ${name.text}`,
  content,
  folder,
});

export const documentationEdits = ({ before, element }: StudioChange, part: Part): StudioEdit[] =>
  setChanged(`the documentation of ${element.name.text}`, { part, path: '' }, 'documentation', [
    before?.documentation ?? '',
    element.documentation ?? '',
  ]);

const captionOf = ({ name, caption }: EnumerationValue): string => caption ?? name.text;
const valueConstructor = (value: EnumerationValue): Json => ({ name: value.name.text, caption: captionOf(value) });

export function enumerationTasks(change: ChangeOf<'enumeration'>, { need }: PlanContext): Task[] {
  const { before, element: after, at } = change;
  const subject = after.name.text;
  need('enumerations', at, subject);
  const values = new Members(
    subject,
    'values',
    { owner: before, members: before?.values ?? [] },
    { owner: after, members: after.values },
    need,
  );
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(after, { name: bareName(subject), values: after.values.map(valueConstructor) })];
    const root = { part: live, path: '' };
    const valueEdits = values.pairs.flatMap(({ before: earlier, after: value }) => {
      const [what, found] = [`${subject}.${value.name.text}`, findNamed(root, 'values', value.name.text)];
      if (found)
        return setText(
          `the caption of ${what}`,
          found,
          'caption',
          [earlier && captionOf(earlier), captionOf(value)],
          value.name.at,
        );
      return earlier
        ? []
        : add(
            `the value ${what}`,
            '/values',
            { $Type: 'Enumerations$EnumerationValue', ...valueConstructor(value) },
            value.name.at,
          );
    });
    return firstOf(
      () => values.renames(root),
      () => [...valueEdits, ...documentationEdits(change, live)],
    );
  };
  return [
    { change, stage: 'values', next },
    { change, stage: 'removed members', next: (live) => values.removals(rootOf(live)) },
  ];
}

const typeOf = ({ type }: Element<'constant'>): string => primitiveName(type.name);

export function constantTasks(change: ChangeOf<'constant'>, { need }: PlanContext): Task[] {
  const { before, element: after, at } = change;
  const [subject, type, defaultValue] = [after.name.text, typeOf(after), after.defaultValue?.text ?? ''];
  need(CONSTANT_TYPES.includes(type) ? 'constants' : 'other-constants', at, subject);
  if (before && typeOf(before) !== type) need('change-types', at, subject);
  const { exposedToClient } = after;
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(after, { name: bareName(subject), type, defaultValue, exposedToClient })];
    if ((live.text('type') || live.part('type').kind.replace(/Type$/, '')) !== type)
      return [unfixable(`the type of ${subject}`)];
    const root = { part: live, path: '' };
    return [
      ...setChanged(`the value of ${subject}`, root, 'defaultValue', [
        before && (before.defaultValue?.text ?? ''),
        defaultValue,
      ]),
      ...setChanged(`the exposure of ${subject}`, root, 'exposedToClient', [before?.exposedToClient, exposedToClient]),
      ...documentationEdits(change, live),
    ];
  };
  return [{ change, stage: 'values', next }];
}

export function jsonStructureTask(change: ChangeOf<'json structure'>, { need }: PlanContext): Task {
  const { before, element, at } = change;
  const subject = element.name.text;
  const { sample, names } = parseJsonStructure(element.body);
  const jsonSnippet = sample.text.trim();
  need('json-structures', at, subject);
  if (names.length > 0) need('other-documents', at, `The custom names of ${subject}`);
  // Its elements are made from the sample, and the mappings point at those.
  if (before && parseJsonStructure(before.body).sample.text.trim() !== jsonSnippet)
    need('other-documents', at, `Another sample for ${subject}`);
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(element, { name: bareName(subject), jsonSnippet })];
    const isKept = live.text('jsonSnippet').trim() === jsonSnippet;
    return isKept ? documentationEdits(change, live) : [unfixable(`the sample of ${subject}`)];
  };
  return { change, stage: 'values', next };
}
