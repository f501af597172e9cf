import { isObject } from '../../../common/text.js';
import { bareName } from '../../../mdl/model/elements.js';
import { NATIVE_WIDGETS } from '../../encode/native-widgets.js';
import { PLUGGABLE_WIDGETS } from '../../encode/pluggable-widgets.js';
import { Part } from '../../part.js';
import type { Unit } from '../../project.js';
import {
  clean,
  type DecodeContext,
  docComment,
  type ElementText,
  flowType,
  grantLines,
  identifier,
  type MdlLine,
  quoted,
} from '../element-text.js';
import { attributePath } from '../expressions.js';

/** Marks a page that lacks its layout grids, texts and styles, so that it never overwrites the real page. */
export const OUTLINE = 'Outline';

const WIDGETS = 'its widgets';
/** MDL's word for each type of widget, and for each id of a pluggable one. */
const KINDS = new Map([
  ...Object.entries({ ...NATIVE_WIDGETS, ...PLUGGABLE_WIDGETS })
    .map(([kind, type]) => [type, kind] as const)
    .toReversed(),
  ['SnippetCallWidget', 'snippetcall'],
]);

type Property = readonly [key: string, value: string];

export const isWidget = (part: Part): boolean =>
  part.text('name') !== '' && /^(Pages|CustomWidgets)\$/.test(part.type) && !/Parameter$|Variable$/.test(part.kind);

const flowOf = (part: Part): string => {
  const microflow = part.text('microflow') || part.part('microflowSettings').text('microflow');
  if (microflow) return `microflow ${identifier(microflow)}`;
  return part.text('nanoflow') && `nanoflow ${identifier(part.text('nanoflow'))}`;
};

function dataSource(source: Part): string {
  if (source.text('listenTarget')) return `selection ${source.text('listenTarget')}`;
  const variable = source.has('sourceVariable') ? source.part('sourceVariable') : source;
  const parameter = variable.text('pageParameter') || variable.text('snippetParameter');
  const association = source.part('entityRef').parts('steps').at(-1)?.text('association');
  if (association) return `association ${identifier(association)}`;
  if (parameter) return `$${bareName(parameter)}`;
  const entity = source.part('entityRef').text('entity');
  const xpath = clean(source.text('xPathConstraint')).trim();
  return flowOf(source) || (entity && `database from ${identifier(entity)}${xpath && ` where ${xpath}`}`);
}

function action(part: Part): string {
  const page = part.part('pageSettings').text('page') || part.text('page');
  const shown = page && `show page ${identifier(page)}`;
  const created = part.kind === 'CreateObjectClientAction' && part.part('entityRef').text('entity');
  if (created) return `create object ${identifier(created)}${shown && ` then ${shown}`}`;
  return flowOf(part) ? `call ${flowOf(part)}` : shown;
}

/** What the part itself names. */
function mentions(part: Part): Property[] {
  if (part.kind === 'AttributeRef')
    return part.text('attribute') ? [['Attribute', attributePath(part).replaceAll('"', '')]] : [];
  if (part.kind === 'SnippetCall') return part.text('snippet') ? [['Snippet', identifier(part.text('snippet'))]] : [];
  if (part.kind.endsWith('Source')) {
    const source = dataSource(part);
    // Before pages had parameters, a data view only named the entity of the object that it is given.
    if (part.kind === 'DataViewSource' && source.startsWith('database'))
      return [['Entity', part.part('entityRef').text('entity')]];
    return source ? [['DataSource', source]] : [];
  }
  return action(part) ? [['Action', action(part)]] : [];
}

/** Returns a part's references and its direct child widgets. */
function contentOf(part: Part): { properties: Property[]; widgets: Part[] } {
  const content = { properties: [] as Property[], widgets: [] as Part[] };
  const visit = (one: Part): void => {
    const named = isWidget(one) ? undefined : mentions(one);
    if (!named) content.widgets.push(one);
    else if (named.length > 0) content.properties.push(...named);
    else one.children().forEach(visit);
  };
  part.children().forEach(visit);
  return content;
}

const listed = (properties: readonly Property[]): string =>
  properties.length > 0 ? ` (${properties.map((one) => one.join(': ')).join(', ')})` : '';

const block = (head: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [`${head} {`, ...lines, '}'] : [head];

const inside = (part: Part): string[] => contentOf(part).widgets.flatMap(outline);

const placeholder = (content: Part): string[] =>
  block(`placeholder ${identifier(content.text('slot'))}`, inside(content));

export const columnAttribute = (column: Part): string => mentions(column.part('attribute'))[0]?.[1] ?? '';
export const columnCaption = (column: Part): string =>
  column.translated('ct:header') || column.part('ct:header').translated('t:template');

function listParts(kind: string, object: Part): string[] {
  const slot = (word: string, key: string): string[] => block(word, object.parts(key).flatMap(outline));
  const columns = object.parts('columns').flatMap((column) => {
    const attribute: Property[] = columnAttribute(column) ? [['Attribute', columnAttribute(column)]] : [];
    return block(`column${listed([...attribute, ['Caption', quoted(columnCaption(column))]])}`, inside(column));
  });
  return [
    ...slot('controlbar', 'filtersPlaceholder'),
    ...(kind === 'gallery' ? slot('template', 'content') : columns),
    ...slot('emptyplaceholder', 'emptyPlaceholder'),
  ];
}

function designText(properties: Part): string {
  const entries = Object.entries(properties.json).flatMap(([key, value]) => {
    const [, name] = /^(?:toggle|option|compound):(.*)/.exec(key) ?? [];
    const text = isObject(value)
      ? designText(new Part(value))
      : value === true
        ? 'on'
        : value
          ? quoted(`${value}`)
          : 'off';
    return name ? `${quoted(name)}: ${text}` : [];
  });
  return `[${entries.join(', ')}]`;
}

/** Outlines a widget. Outside a grid or a gallery, a repeated key gets its own column. */
function outline(widget: Part): string[] {
  const { properties, widgets } = contentOf(widget);
  const id = widget.text('widgetId');
  const kind = KINDS.get(id || widget.kind) ?? (id ? `pluggablewidget ${quoted(id)}` : widget.kind.toLowerCase());
  const source = properties.find(([key]) => key === 'DataSource');
  const own = source
    ? [source]
    : properties.filter(([key], index) => properties.findIndex(([one]) => one === key) === index);
  const isList = kind === 'datagrid' || kind === 'gallery';
  const others = properties.filter((one) => !own.includes(one) && !(isList && one[0] !== 'Action'));
  const design = designText(widget.part('appearance').part('designProperties'));
  const stated: Property[] = [...own, ...(isList ? others.slice(0, 1) : [])];
  if (design !== '[]') stated.push(['DesignProperties', design]);
  const columns = [...new Set(others.map((one) => one.join(': ')))].map(
    (text, index) => `column ${identifier(`${widget.name}_${index + 1}`)} (${text})`,
  );
  return block(
    `${kind} ${identifier(widget.name)}${listed(stated)}`,
    isList ? listParts(kind, widget.part('object')) : [...columns, ...widgets.flatMap(outline)],
  );
}

/** Writes the outline of a page from Studio Pro's server: its name, its parameters, its widgets and what they refer to. */
export function outlineText({ name, folder, root }: Unit, { language }: DecodeContext): ElementText {
  const parameters = root.parts('parameters').map((one) => `$${one.name}: ${flowType(one.part('parameterType'))}`);
  const texts = { Title: root.translated('title', language), Url: root.text('url'), Folder: folder };
  const layout = root.text('layout');
  const properties = [
    ...Object.entries(texts).flatMap(([key, text]) => (text ? `${key}: ${quoted(text)}` : [])),
    ...(layout ? [`Layout: ${identifier(layout)}`] : []),
    ...(parameters.length > 0 ? [`Params: ( ${parameters.join(', ')} )`] : []),
    `${OUTLINE}: true`,
  ];
  const head = `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify page ${identifier(name)}`;
  const write: ElementText['write'] = (refused) => [
    { text: `${head} (${properties.join(', ')}) {` },
    ...(refused.has(WIDGETS) ? [] : root.parts('widgets').flatMap(placeholder)).map(
      (text): MdlLine => ({ text, pieces: [WIDGETS] }),
    ),
    { text: '};', pieces: [WIDGETS] },
    ...grantLines('view on page', name, root.texts('allowedRoles'), refused),
  ];
  return { kind: 'page', name, write };
}
