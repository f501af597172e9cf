import { cached } from '../../common/collections.js';
import { compareText } from '../../common/text.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { Element, ElementKind, Entity } from './elements.js';
import { MODULE_CONTENT } from './kinds.js';

const LIKELIEST_FIRST = new Set<ElementKind>([
  'entity',
  'association',
  'enumeration',
  'constant',
  'microflow',
  'nanoflow',
  'page',
  ...MODULE_CONTENT.toReversed(),
]);

/** User names are data, and data is case-sensitive. */
const keyOf = (kind: string, name: string): string => `${kind}:${kind === 'demo user' ? name : name.toLowerCase()}`;

const byName = (a: Element, b: Element): number => compareText(a.name.text, b.name.text);

const placeOf = ({ source, offset }: Span): string =>
  `on line ${source.locate(offset).line}${source.file === undefined ? '' : ` of ${source.file}`}`;

/** Returns the index keys of the entities that an element refers to as an end or a generalization. */
function indexKeysOf(element: Element): string[] {
  if (element.kind === 'association') return [keyOf('from', element.from.text), keyOf('to', element.to.text)];
  return element.kind === 'entity' && element.generalization ? [keyOf('extends', element.generalization.text)] : [];
}

/** A set of elements, found by kind and by name, ignoring case. A script works on a copy. */
export class Model {
  readonly #elements: Map<string, Element>;
  readonly #byId: Map<string, Element>;
  /** Copies share these lists, so a list is replaced and never changed. */
  readonly #tied: Map<string, readonly Element[]>;
  readonly #sorted: Map<ElementKind, readonly Element[]>;

  /** The version of the built-in elements that it stands on. Only an upgrade sees any but the newest. */
  readonly builtInVersion: number;

  constructor(original?: Model, builtInVersion = original?.builtInVersion ?? 0) {
    this.builtInVersion = builtInVersion;
    this.#elements = new Map(original ? original.#elements : []);
    this.#byId = new Map(original ? original.#byId : []);
    this.#tied = new Map(original ? original.#tied : []);
    this.#sorted = new Map(original ? original.#sorted : []);
  }

  find<Kind extends ElementKind>(kind: Kind, name: string): Element<Kind> | undefined {
    return this.#elements.get(keyOf(kind, name)) as Element<Kind> | undefined;
  }

  /** Finds an element of any kind by its qualified name, trying the most common kinds first. */
  named(name: string): Element | undefined {
    for (const kind of LIKELIEST_FIRST) {
      const element = this.find(kind, name);
      if (element) return element;
    }
    return undefined;
  }

  byId(id: string): Element | undefined {
    return this.#byId.get(id);
  }

  /** Finds an element, or throws a Problem that suggests a similar name. */
  require<Kind extends ElementKind>(kind: Kind, name: LocatedText): Element<Kind> {
    const element = this.find(kind, name.text);
    if (element) return element;
    throw this.unknown(kind, name);
  }

  unknown(kind: ElementKind, name: LocatedText): Problem {
    const unknown = unknownName(kind, name, () => this.all(kind).map((other) => other.name.text));
    // The message is built after the script has ended, when a later statement may have created the element.
    const message = (): string => {
      const later = this.find(kind, name.text)?.name.at;
      return later && !later.source.stored
        ? `The ${kind} ${name.text} is created only later, ${placeOf(later)}. Statements run in order.`
        : unknown.text;
    };
    return new Problem(unknown.code, name.at, message, name.text);
  }

  /** Lists the elements of a kind, sorted by name. */
  all<Kind extends ElementKind>(kind: Kind): Element<Kind>[] {
    const sort = (): Element[] => [...this.#elements.values()].filter((one) => one.kind === kind).sort(byName);
    return [...cached(this.#sorted, kind, sort)] as Element<Kind>[];
  }

  /** Lists the associations that have this entity at the given end, sorted by name. */
  associations(end: 'from' | 'to', entity: string): Element<'association'>[] {
    return (this.#tied.get(keyOf(end, entity)) ?? []).toSorted(byName) as Element<'association'>[];
  }

  /** The entities that directly extend this one. */
  specializations(entity: string): readonly Entity[] {
    return (this.#tied.get(keyOf('extends', entity)) ?? []) as readonly Entity[];
  }

  elements(): IterableIterator<Element> {
    return this.#elements.values();
  }

  /** Lists the elements that are not in the other model, compared by object identity. */
  notIn(other: Model): Element[] {
    // A copy keeps the order of its original, so comparing in step avoids most look-ups.
    const theirs = other.elements();
    return [...this.elements()].filter((one) => one !== theirs.next().value && one !== other.byId(one.id));
  }

  /** Adds an element. It replaces the one with the same name and, after a rename, the one with the same id. */
  put(element: Element): void {
    const key = keyOf(element.kind, element.name.text);
    const namesake = this.#elements.get(key);
    const earlier = this.#byId.get(element.id);
    if (earlier && earlier !== namesake) this.remove(earlier.kind, earlier.name.text);
    if (namesake) this.#unindex(namesake);
    this.#elements.set(key, element);
    this.#byId.set(element.id, element);
    this.#sorted.delete(element.kind);
    for (const tie of indexKeysOf(element)) this.#tied.set(tie, (this.#tied.get(tie) ?? []).concat(element));
  }

  remove(kind: ElementKind, name: string): void {
    const element = this.find(kind, name);
    if (element) this.#unindex(element);
    this.#elements.delete(keyOf(kind, name));
  }

  #unindex(element: Element): void {
    this.#byId.delete(element.id);
    this.#sorted.delete(element.kind);
    for (const tie of indexKeysOf(element))
      this.#tied.set(tie, this.#tied.get(tie)?.filter((one) => one !== element) ?? []);
  }
}
