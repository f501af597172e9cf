// Pieces of the MDL text of default pages.

import { printString } from '../../print/print-xpath.js';

type Properties = Readonly<Record<string, string | number | boolean | undefined>>;

/** A page whose widgets are written only when they are needed. */
export interface DefaultPage {
  readonly name: string;
  readonly properties: Properties;
  readonly roles: readonly string[];
  widgets(): string[];
}

export const FULL_PAGE = 'Atlas_Core.Atlas_Default';
export const POPUP = 'Atlas_Core.PopupLayout';

const block = (lines: readonly string[]): string => `{\n${lines.join('\n').replace(/^/gm, '  ')}\n}`;

function printProperties(properties: Properties): string {
  const stated = Object.entries(properties).filter(([, value]) => value !== undefined);
  return stated.length > 0 ? ` (${stated.map(([key, value]) => `${key}: ${value}`).join(', ')})` : '';
}

export const widget = (head: string, properties: Properties, children: readonly string[] = []): string =>
  `${head}${printProperties(properties)}${children.length > 0 ? ` ${block(children)}` : ''}`;

export const list = (items: readonly string[]): string | undefined =>
  items.length > 0 ? `(${items.join(', ')})` : undefined;

/** A template that joins the values with spaces. */
export const joined = (key: string, values: readonly string[]): Properties => ({
  [key]: `'${values.map((_, index) => `{${index + 1}}`).join(' ')}'`,
  [`${key}Params`]: list(values.map((value, index) => `{${index + 1}} = ${value}`)),
});

/** The same for values that end in a record's label. A user's login only stands in for a missing FullName. */
export function labelled(key: string, values: readonly string[]): Properties {
  const [full = '', login] = values.slice(-2);
  if (!/\bFullName$/.test(full) || login !== full.replace(/FullName$/, 'Name')) return joined(key, values);
  const [preferred, other] = [full, login].map((path) => (path.startsWith('$') ? path : `$currentObject/${path}`));
  return joined(key, [
    ...values.slice(0, -2),
    `if ${preferred} != empty and ${preferred} != '' then ${preferred} else ${other}`,
  ]);
}

/** An author's text, in which braces and dollars mean nothing. */
export function plainText(key: string, text: string): Properties {
  const string = printString(text.replace(/\s+/g, ' ').trim());
  return /[{$]/.test(text) ? joined(key, [string]) : { [key]: string };
}

export const button = (name: string, caption: string, action: string, more: Properties = {}): string =>
  widget(`actionbutton ${name}`, { Caption: printString(caption), Action: action, ...more });

/** The text of a doc comment before its tags, as a paragraph. */
export function description(documentation = '', name = 'descriptionText'): string[] {
  const [text = ''] = `\n${documentation}`.split(/\n\s*@(?=\w)/);
  const properties = { ...plainText('Content', text), RenderMode: 'Paragraph', Class: "'text-detail'" };
  return text.trim() ? [widget(`dynamictext ${name}`, properties)] : [];
}

export function printPage({ name, properties, roles }: DefaultPage, widgets: readonly string[]): string {
  const grant = roles.length > 0 ? `\ngrant view on page ${name} to ${roles.join(', ')};` : '';
  return `create or modify page ${name}${printProperties({ ...properties, Generic: true })} ${block(widgets)};${grant}`;
}
