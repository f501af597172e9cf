// A page as a few lines of text, with the names by which an agent uses it.

import { cached } from '../../common/collections.js';
import type { Children, GridColumn, List, Markup, MenuItem, NodeOf, View, ViewNode } from '../view.js';
import { chartPart } from './chart.js';
import { choiceList, feedbackOf, type InputNode, inputWords } from './input-words.js';
import { inline, linesOf, type Part, under } from './lines.js';
import type { Row, Target } from './targets.js';
import { caption, indented, joined, quoted, words } from './text.js';

export interface Outline {
  /** Those of the lines that show a menu, without their indentation. */
  readonly menuLines: readonly string[];
  readonly lines: readonly string[];
  /** Those of the top page, as no other takes events. */
  readonly targets: readonly Target[];
}

function firstText(children: Children): string | undefined {
  for (const node of children) {
    const text = node.kind === 'text' ? node.text : 'children' in node && firstText(node.children ?? []);
    if (text) return text;
  }
  return undefined;
}

const textIn = (content: readonly Markup[]): string =>
  content
    .map((one) => (typeof one === 'string' ? one : ` ${textIn(one.content)} `))
    .join('')
    .replace(/\s+/g, ' ')
    .trim();

function rangeOf({ paging: { offset, total, hasMore }, items }: List): string {
  if (items.length === 0) return 'no rows';
  return `rows ${offset + 1}-${offset + items.length}${total === undefined ? (hasMore ? ' of more' : '') : ` of ${total}`}`;
}

class PageOutline {
  readonly targets: Target[] = [];
  readonly menuLines: string[] = [];
  readonly #counts = new Map<string, number>();
  readonly #menus = new Set<string>();
  /** The choices that each input in a list had in the row before, which need not be told again. */
  readonly #offered = new Map<string, string>();
  #rows: readonly Row[] = [];

  parts(children: Children): Part[] {
    return children.flatMap((node) => (node.kind === 'unchanged' ? [] : this.#partsOf(node)));
  }

  #unique(name: string, within = ''): string {
    const count = cached(this.#counts, `${within} ${name}`, () => 0) + 1;
    this.#counts.set(`${within} ${name}`, count);
    return count > 1 ? `${name}~${count}` : name;
  }

  /** Lets steps find the node, and gives its name. */
  #name(node: Target['node'], text?: string): string {
    const own = ('name' in node && node.name) || node.kind.replace('grid-', '');
    const name = this.#unique(own.replace(/[^\p{L}\p{N}_-]/gu, '_'), this.#rows.at(-1)?.label);
    this.targets.push({ name, caption: text || undefined, rows: this.#rows, node });
    return name;
  }

  /** A column without a name goes by its caption, unless another has that too. */
  #columnName(column: GridColumn): string {
    const node = { ...column, kind: 'grid-column' } as const;
    const name = column.caption;
    if (column.name || !name || this.#unique(name, 'caption') !== name) return this.#name(node, name);
    this.targets.push({ name, caption: name, rows: this.#rows, node });
    return name;
  }

  #text(text: string): string {
    this.#rows.at(-1)?.texts.push(text);
    return quoted(text);
  }

  #clickable(node: ViewNode, isClickable: boolean, text: string): Part[] {
    const shown = text.trim() && this.#text(text);
    if (isClickable) return [`[${words(this.#name(node, text), shown)}]`];
    return shown ? [shown] : [];
  }

  #partsOf(node: ViewNode): Part[] {
    switch (node.kind) {
      case 'container': {
        if (!node.click) return this.#block(node.children);
        const [name, parts] = [this.#name(node, firstText(node.children)), this.parts(node.children)];
        const text = inline(parts);
        return [text === undefined ? under(`[${name}]`, parts) : `[${words(name, text)}]`];
      }
      case 'layout-grid':
      case 'row':
      case 'column':
      case 'regions':
      case 'region':
        return this.#block(node.children);
      case 'tabs':
        return this.parts(node.children);
      case 'cell':
        return node.children ? this.parts(node.children) : [this.#text(node.text ?? '')];
      case 'data-view':
        return [
          ...(node.emptyText ? [this.#text(node.emptyText)] : []),
          ...this.parts([...node.children, ...node.footer]),
        ];
      case 'menu':
        return this.#menu(node);
      case 'text': {
        const parts = this.#clickable(node, false, node.text);
        return /^h\d$/.test(node.tag) && this.#rows.length === 0 ? parts.map((text) => [`heading ${text}`]) : parts;
      }
      case 'button': {
        const text = node.caption || node.tooltip || (node.icon?.kind === 'named' ? node.icon.name : '');
        return node.click
          ? [`[${words(this.#name(node, text), text && caption(text))}]`]
          : [`disabled ${caption(text)}`];
      }
      case 'image':
        return this.#clickable(node, node.click !== undefined, node.alt);
      case 'badge':
        return this.#clickable(node, node.click !== undefined, node.text);
      case 'progress':
        return this.#clickable(node, node.click !== undefined, node.text || `${Math.round(100 * node.fraction)}%`);
      case 'tab': {
        const head = `tab [${this.#name(node, node.caption)} ${caption(node.caption)}]`;
        return [node.isChosen ? under(`${head} open`, this.parts(node.children)) : [head]];
      }
      case 'group':
        return [
          node.shape === 'tree' ? this.#inRow(node, 'tree', (label) => this.#group(node, label)) : this.#group(node),
        ];
      case 'grid':
      case 'list-view':
      case 'gallery':
        return [this.#list(node)];
      case 'filter':
        return [[this.#filter(node)]];
      case 'html':
        return this.#clickable(node, false, textIn(node.content));
      case 'timer':
        return [`[${this.#name(node)}] a browser clicks this by itself`];
      case 'chart':
        return [chartPart(node, this.#name(node), this.#rows.length > 0)];
      case 'missing':
        return [[`not shown ${quoted(node.text)}`]];
      // An item is told by its list.
      case 'item':
      case 'select-all':
      case 'sidebar-toggle':
        return [];
      default:
        return this.#input(node);
    }
  }

  /** Outside rows, texts that share a container share a line. */
  #block(children: Children): Part[] {
    const parts = this.parts(children);
    return this.#rows.length === 0 && parts.length > 1 ? [linesOf(parts)] : parts;
  }

  #menu({ entries }: NodeOf<'menu'>): Part[] {
    const flat = (items: readonly MenuItem[], above: readonly string[]): [MenuItem, string[]][] =>
      items.flatMap((item): [MenuItem, string[]][] => {
        const path = [...above, item.caption];
        return [...(item.click ? [[item, path] as [MenuItem, string[]]] : []), ...flat(item.items, path)];
      });
    const items = flat(entries, []);
    const pieces = items.map(
      ([{ isCurrent }, path]) => `[${path.map(caption).join(' > ')}]${isCurrent ? ' current' : ''}`,
    );
    // A layout may have one menu twice, for wide and for narrow screens.
    if (pieces.length === 0 || this.#menus.has(pieces.join())) return [];
    this.#menus.add(pieces.join());
    for (const [item, path] of items) {
      const name = this.#unique(['menu', ...path].join(' > '));
      this.targets.push({ name, caption: item.caption, rows: [], node: { ...item, kind: 'menu-item' } });
    }
    const lines = joined(['menu', ...pieces]);
    this.menuLines.push(...lines);
    return [lines];
  }

  #group(node: NodeOf<'group'>, label = 'group'): string[] {
    const head = words(label, node.isOpen !== undefined && `[${this.#name(node)}] ${node.isOpen ? 'open' : 'closed'}`);
    return [...under(head, this.parts(node.header)), ...indented(linesOf(this.parts(node.children)))];
  }

  #input(node: InputNode): Part[] {
    const label = node.label || node.placeholder;
    const name = this.#name(node, label);
    const [kind, value, takes] = inputWords(node, !node.readOnly);
    const isRepeated = this.#rows.length > 0 && this.#offered.get(name) === takes;
    if (takes) this.#offered.set(name, takes);
    const shown = node.kind === 'choice-input' ? node.chosen[0]?.caption : node.kind === 'text-input' && node.value;
    if (shown) this.#rows.at(-1)?.texts.push(shown);
    const text = words(
      node.readOnly ? 'read-only' : kind,
      name,
      label && caption(label),
      `= ${value}`,
      !isRepeated && takes,
      node.isRequired && 'required',
      'click' in node && node.click && 'click for Enter',
      feedbackOf(node),
    );
    return [this.#rows.length > 0 ? `{${text}}` : [text]];
  }

  #filter(node: NodeOf<'filter'>, column?: string): string {
    const label = column || node.label;
    const { value, choices, operator, operators, type } = node;
    const shown = choices?.find((choice) => choice.value === value)?.caption ?? value;
    const name = this.#name(node, label);
    return words(
      'filter',
      name !== 'filter' && name,
      label && caption(label),
      `${choices ? '=' : operator} ${quoted(shown)}`,
      choices && `of ${choiceList(choices)}`,
      type === 'date' && node.placeholder && `format ${caption(node.placeholder)}`,
      !choices && operators.length > 1 && 'adjustable',
      feedbackOf(node),
    );
  }

  #inRow(node: ViewNode, listName: string, describe: (label: string) => string[]): string[] {
    const outer = this.#rows;
    const label = this.#unique(`#${/\w*$/.exec(node.key)?.[0]}`, listName);
    this.#rows = [...outer, { label, texts: [] }];
    const lines = describe(label);
    this.#rows = outer;
    return lines;
  }

  #item(item: NodeOf<'item'>, listName: string, isGrid: boolean): string[] {
    return this.#inRow(item, listName, (label) => {
      this.targets.push({ name: listName, rows: this.#rows, node: item });
      const head = words(label, item.isSelected && 'selected');
      if (!isGrid) return under(head, this.parts(item.children));
      const cells = item.children.map((cell) => this.parts([cell]));
      const texts = cells.map((parts) => inline(parts));
      const pieces = texts.map((text) => (text === undefined ? 'below' : text || "''"));
      const below = cells.filter((_, index) => texts[index] === undefined).flatMap(linesOf);
      return [...joined([head, ...pieces], ' | '), ...indented(below)];
    });
  }

  #list(list: NodeOf<'grid' | 'list-view' | 'gallery'>): string[] {
    const [name, isGrid] = [this.#name(list), list.kind === 'grid'];
    const items = list.items.filter((item) => item.kind === 'item');
    const columns = 'columns' in list ? list.columns : [];
    const head = [
      `${isGrid ? 'grid' : 'list'} ${name}`,
      rangeOf(list),
      list.selection && `select ${list.selection === 'single' ? 'one' : 'many'}`,
      items.some(({ click }) => click) && 'click a row',
    ];
    const headings = columns.map((column) => {
      const own = column.isSortable && this.#columnName(column);
      return words(own !== column.caption && own, caption(column.caption), column.sorted);
    });
    const filters = columns.flatMap((column) =>
      column.filter.flatMap((one) =>
        one.kind === 'filter' ? [[this.#filter(one, column.caption)]] : this.parts([one]),
      ),
    );
    const body = [
      ...linesOf([...this.parts(list.header), ...filters]),
      ...(isGrid ? joined(['row', ...headings], ' | ') : []),
      ...items.flatMap((item) => this.#item(item, name, isGrid)),
      ...linesOf(this.parts(list.empty)),
    ];
    return [head.filter(Boolean).join(', '), ...indented(body)];
  }
}

/** `view` must be whole. A page under a pop-up shows only its title. */
export function outlineOf({ pages, url, user }: View): Outline {
  const top = new PageOutline();
  const heads = pages.map(({ title, hasEdits }, index) =>
    words(
      `${index === 0 ? 'page' : 'popup'} ${caption(title)}`,
      index === 0 && words(url && `at ${quoted(url)}`, user && `for ${caption(user)}`),
      hasEdits && 'unsaved',
    ),
  );
  return {
    lines: [...heads, ...linesOf(top.parts(pages.at(-1)?.children ?? []))],
    targets: top.targets,
    menuLines: top.menuLines,
  };
}
