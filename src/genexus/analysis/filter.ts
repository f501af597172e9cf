import { ANY_CHARACTER, ANY_TEXT, likePattern } from '../../storage/text-pattern.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase, TypeArgument } from '../model/knowledge-base.js';

export interface ObjectFilter {
  /** A pattern for names, in the syntax of SQL's LIKE. */
  readonly pattern?: string;
  readonly exclude?: string;
  /** 0 is every type. */
  readonly type?: TypeArgument | readonly TypeArgument[];
  /** The module to list, including its submodules. */
  readonly module?: string;
}

/** A KB has hundreds of these, so they are listed only when asked for by type. */
const HIDDEN_TYPES = new Set(['ThemeClass', 'Attribute']);

/** Compiles a LIKE pattern. It backtracks only to the last `%`, so no pattern is slow. */
function matcherOf(like: string): (text: string) => boolean {
  const pattern = likePattern(like, true);
  return (text) => {
    const characters = [...text];
    let [at, step, retry] = [0, 0, { at: 0, step: -1 }];
    while (at < characters.length) {
      const part = pattern[step];
      if (part === ANY_TEXT) retry = { at, step: ++step };
      else if (part === ANY_CHARACTER || part?.includes(characters[at] ?? '')) [at, step] = [at + 1, step + 1];
      else if (retry.step < 0) return false;
      else [at, step] = [++retry.at, retry.step];
    }
    return pattern.slice(step).every((part) => part === ANY_TEXT);
  };
}

export function nameMatcher(like: string): (object: GxObject) => boolean {
  const matches = matcherOf(like);
  return ({ name, fullName }) => matches(like.includes('.') ? fullName : name);
}

function moduleMatcher(kb: KnowledgeBase, written: string): (object: GxObject) => boolean {
  if (/^(root ?module)?$/i.test(written)) return ({ module }) => module === '';
  const within = (name: string) => (object: GxObject) =>
    `${object.module}.`.toLowerCase().startsWith(`${name.toLowerCase()}.`);
  return kb.objects.some(within(written)) ? within(written) : within(kb.require(written, 'Module').fullName);
}

export function filterObjects(kb: KnowledgeBase, { pattern, exclude, type, module }: ObjectFilter): GxObject[] {
  const choices = [type ?? []].flat().flatMap((one) => (one === 0 ? [] : kb.chooseType(one)));
  const isExcluded = exclude ? nameMatcher(exclude) : undefined;
  const tests = [
    (object: GxObject) =>
      choices.length > 0 ? choices.some((choice) => object.is(choice)) : !HIDDEN_TYPES.has(object.type),
    ...(pattern === undefined ? [] : [nameMatcher(pattern)]),
    ...(module === undefined ? [] : [moduleMatcher(kb, module)]),
  ];
  return kb.objects.filter((object) => tests.every((test) => test(object)) && !isExcluded?.(object));
}
