import { bareName } from '../model/elements.js';
import { readAction } from './bind-action.js';
import { readIcon } from './bind-values.js';
import type { BoundMenuItem, BoundNavigation, Home } from './bound.js';
import type { DocumentOf, PageContext } from './context.js';
import { type MenuItem, type Navigation, readNavigation } from './navigation.js';
import { parseUnquoted } from './parse-values.js';
import { Properties } from './properties.js';
import { noteUnread } from './unread.js';
import type { BindWidget, WidgetBinders } from './widget-reader.js';

function bindItems(context: PageContext, items: readonly MenuItem[]): BoundMenuItem[] {
  context.size += items.length;
  return items.map(({ caption, properties: stated, items: below }) => {
    const properties = new Properties(context, { text: `the menu item ${caption.text}`, at: caption.at }, stated);
    const item = {
      id: context.newId(`menu_${caption.text}`),
      caption: caption.text,
      icon: readIcon(properties),
      action: readAction(properties, ['OnClick', 'Action']),
    };
    properties.finish();
    return { ...item, items: bindItems(context, below) };
  });
}

/** A menu does not see the page that it is on. */
export function bindMenu(context: PageContext, items: readonly MenuItem[]): BoundMenuItem[] {
  const { document } = context;
  context.document = { ...document, parameters: [] };
  const bound = context.inside({ objects: [], list: undefined }, () => bindItems(context, items));
  context.document = document;
  return bound;
}

function bindHome(context: PageContext, { kind: clause, target }: Navigation['homes'][number]): Home {
  const kind = clause === 'home microflow' ? 'microflow' : clause === 'home nanoflow' ? 'nanoflow' : 'page';
  const found = kind === 'page' ? context.requireDocument(kind, target) : context.find(kind, target, 'call');
  if (found) return { kind, name: found.name.text };
  throw context.lacks(kind, target);
}

/** Binds a profile, or a menu document, which has only items. */
export function bindNavigation(
  context: PageContext,
  { name, body, amendments }: DocumentOf<'navigation' | 'menu'>,
): BoundNavigation {
  const { title, homes, menu, problems } = readNavigation(body);
  context.warnings.push(...problems);
  bindMenu(context, menu);
  const inMenu = context.mentions.splice(0);
  context.mentions.push(...inMenu.map((one) => ({ ...one, use: 'menu_item' })));
  const bound = homes.flatMap((clause) => {
    const { kind, role } = clause;
    const home = context.optional(() => bindHome(context, clause));
    // Scripts for mxcli often put a module before the user role.
    const userRole = role && context.find('user role', { ...role, text: bareName(role.text) }, 'role')?.name.text;
    if (role && !userRole) context.warnings.push(context.domain.model.unknown('user role', role));
    context.keepReferences(`${kind.replace(/ \w+$/, '').replace(' ', '_')}_page`);
    return home && (!role || userRole) ? { clause: kind, home, userRole } : [];
  });
  noteUnread(context, {
    properties: amendments.map(({ text }) => ({ key: { ...text, text: 'uses' }, value: text })),
    children: [],
  });
  const plain = (start: string): Home | undefined =>
    bound.find(({ clause, userRole }) => clause.startsWith(start) && !userRole)?.home;
  return {
    profile: name.text,
    title,
    home: plain('home'),
    roleHomes: bound.flatMap(({ home, userRole }) => (userRole ? { ...home, userRole } : [])),
    loginPage: plain('login')?.name,
    notFoundPage: plain('not found')?.name,
  };
}

const menu =
  (shape: 'tree' | 'bar'): BindWidget =>
  (widget) => {
    const { context } = widget;
    const { find, copiesIn } = context.page;
    const profile = widget.string('Profile') ?? 'Responsive';
    const named = widget.strict('Menu', (cursor) =>
      context.requireDocument(
        'menu',
        parseUnquoted(cursor, (inner) => inner.qualifiedName('menu')),
      ),
    );
    const document = named ?? find('navigation', profile) ?? find('navigation', 'Responsive');
    const items = document && copiesIn ? bindMenu(context, readNavigation(document.body).menu) : [];
    return { kind: 'menu', shape, items };
  };

export const MENUS: WidgetBinders = { navigationtree: menu('tree'), menubar: menu('bar'), simplemenubar: menu('bar') };
