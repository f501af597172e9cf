import { compareText } from '../../common/text.js';
import { Problem, unknownName } from '../problems.js';
import type { Span, Written } from '../source.js';
import type { Element, ElementKind } from './elements.js';

/** User names are data, and data is case-sensitive. */
const keyOf = (kind: ElementKind, name: string): string =>
  `${kind}:${kind === 'demo user' ? name : name.toLowerCase()}`;

const placeOf = ({ source, offset }: Span): string =>
  `on line ${source.locate(offset).line}${source.file === undefined ? '' : ` of ${source.file}`}`;

/** A set of elements, found by kind and by name in any case. A script works on a copy. */
export class Model {
  readonly #elements: Map<string, Element>;

  constructor(original?: Model) {
    this.#elements = new Map(original ? original.#elements : []);
  }

  find<Kind extends ElementKind>(kind: Kind, name: string): Element<Kind> | undefined {
    return this.#elements.get(keyOf(kind, name)) as Element<Kind> | undefined;
  }

  /** Throws a problem with a near name where there is none. */
  require<Kind extends ElementKind>(kind: Kind, name: Written): Element<Kind> {
    const element = this.find(kind, name.text);
    if (element) return element;
    const unknown = unknownName(kind, name, () => this.all(kind).map((other) => other.name.text));
    // The message is made when the script has ended, by when a later statement may have made the element.
    const message = (): string => {
      const later = this.find(kind, name.text)?.name.at;
      return later
        ? `The ${kind} ${name.text} is created only later, ${placeOf(later)}. Statements run in order.`
        : unknown.text;
    };
    throw new Problem(unknown.code, name.at, message, name.text);
  }

  /** In the order of their names. */
  all<Kind extends ElementKind>(kind: Kind): Element<Kind>[] {
    const matching = [...this.#elements.values()].filter((element): element is Element<Kind> => element.kind === kind);
    return matching.sort((a, b) => compareText(a.name.text, b.name.text));
  }

  elements(): IterableIterator<Element> {
    return this.#elements.values();
  }

  put(element: Element): void {
    this.#elements.set(keyOf(element.kind, element.name.text), element);
  }

  remove(kind: ElementKind, name: string): void {
    this.#elements.delete(keyOf(kind, name));
  }
}
