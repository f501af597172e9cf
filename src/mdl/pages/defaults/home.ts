// The home page and the menu, which lead to the same pages.

import { groupBy } from '../../../common/collections.js';
import { moduleOfName } from '../../../common/text.js';
import { isBuiltIn, USER_ENTITY } from '../../model/domain.js';
import { bareName } from '../../model/elements.js';
import { printString } from '../../print/print-xpath.js';
import { stringOf } from '../../syntax/passage.js';
import { parametersOf } from '../parameters.js';
import { propertyOf } from '../tree.js';
import { captionOf } from './captions.js';
import { listPageName } from './entity-pages.js';
import { listRoles } from './members.js';
import { identifierOf, type Site } from './site.js';
import { type DefaultPage, description, FULL_PAGE, list, widget } from './text.js';
import { INBOX_CAPTION, inboxGrid, inboxOf, inboxRoles } from './workflow-pages.js';

/** With more entities, the menu groups them by module. */
const MOST_AT_THE_TOP = 15;
const TASKS_AT_HOME = 5;

interface Entry {
  readonly page: string;
  readonly caption: string;
  readonly icon: string;
  readonly roles: readonly string[];
  readonly documentation?: string;
}

export interface Section {
  readonly caption: string;
  /** With it, the section is a submenu. */
  readonly icon?: string;
  readonly entries: readonly Entry[];
}

/** The application's own pages that need no argument. `generated` are the names of the default ones, in lower case. */
function authoredEntries({ domain }: Site, generated: ReadonlySet<string>): Entry[] {
  return domain.model.all('page').flatMap((page) => {
    const name = page.name.text;
    if (page.excluded || generated.has(name.toLowerCase()) || parametersOf(page).some((one) => !one.isOptional))
      return [];
    const title = stringOf(propertyOf(page, 'Title'));
    const caption = title && !title.includes('{') ? title : captionOf(bareName(name));
    return { page: name, caption, icon: 'document', roles: page.roles.map(({ text }) => text) };
  });
}

export function sectionsOf(site: Site, generated: ReadonlySet<string>): Section[] {
  const { domain, entities, actions } = site;
  const entryOf = (entity: Site['entities'][number]): Entry => ({
    page: listPageName(site, entity),
    caption: site.caption(entity),
    icon: entity.oql ? 'analytics' : domain.isA(entity, USER_ENTITY) ? 'user' : 'list',
    roles: listRoles(domain, entity),
    documentation: isBuiltIn(entity) ? undefined : entity.documentation,
  });
  const modules = groupBy(entities, ({ name }) => moduleOfName(name.text));
  const records: Section[] =
    entities.length > MOST_AT_THE_TOP && modules.size > 1
      ? [...modules].map(([module, own]) => ({ caption: module, icon: 'folder', entries: own.map(entryOf) }))
      : [{ caption: 'Records', entries: entities.map(entryOf) }];
  const runs = actions.map((action) => ({
    ...action,
    page: site.actionPageName(action),
    caption: site.caption(action),
    icon: 'play',
  }));
  return [
    { caption: 'Pages', entries: authoredEntries(site, generated) },
    ...records,
    { caption: 'Actions', icon: 'flash', entries: runs },
  ].filter(({ entries }) => entries.length > 0);
}

const rolesIn = (entries: readonly Entry[]): string[] => [...new Set(entries.flatMap(({ roles }) => roles))];

export const homePageName = (site: Site): string => site.pageName(`${site.mainModule}.Home`, '_Default');

function tile({ page, caption, roles, documentation }: Entry): string {
  const name = identifierOf(page);
  return widget(`container ${name}`, { Class: "'card'", OnClick: `show page ${page}`, VisibleTo: list(roles) }, [
    widget(`dynamictext ${name}Caption`, { Content: printString(caption), RenderMode: 'H3' }),
    ...description(documentation, `${name}Description`),
  ]);
}

export function homePage(site: Site, sections: readonly Section[]): DefaultPage {
  const section = ({ caption, entries }: Section, index: number): string[] => {
    const granted = entries.filter(({ roles }) => roles.length > 0);
    const content = [
      widget(`dynamictext heading${index + 1}`, { Content: printString(caption), RenderMode: 'H2' }),
      widget(`container tiles${index + 1}`, { Class: "'tile-grid'" }, granted.map(tile)),
    ];
    return granted.length > 0
      ? [widget(`container section${index + 1}`, { VisibleTo: list(rolesIn(granted)) }, content)]
      : [];
  };
  const { domain } = site;
  const withInbox = inboxOf(domain) ? inboxRoles(domain) : [];
  const inbox = (): string =>
    widget('container taskSection', { Class: "'related-list'", Visible: '$currentUser != empty' }, [
      widget('dynamictext taskHeading', { Content: printString(INBOX_CAPTION), RenderMode: 'H2' }),
      inboxGrid(domain, TASKS_AT_HOME),
    ]);
  return {
    name: homePageName(site),
    roles: [...new Set([...rolesIn(sections.flatMap(({ entries }) => entries)), ...withInbox])],
    properties: { Title: "'Home'", Layout: FULL_PAGE },
    widgets: () => ['title pageTitle', ...(inboxOf(domain) ? [inbox()] : []), ...sections.flatMap(section)],
  };
}

export function printNavigation(site: Site, sections: readonly Section[]): string {
  const iconOf = (icon: string | undefined): string | undefined => icon && `Atlas_Core.Atlas.${icon}`;
  const item = ({ caption, page }: Pick<Entry, 'caption' | 'page'>, icon?: string): string =>
    widget(`menu item ${printString(caption)}`, { OnClick: `show page ${page}`, Icon: iconOf(icon) });
  const items = sections.flatMap(({ caption, icon, entries }) =>
    icon
      ? widget(
          `menu ${printString(caption)}`,
          { Icon: iconOf(icon) },
          entries.map((entry) => item(entry)),
        )
      : entries.map((entry) => item(entry, entry.icon)),
  );
  const inbox = inboxOf(site.domain)
    ? [widget(`menu item ${printString(INBOX_CAPTION)}`, { OnClick: 'show inbox', Icon: iconOf('inbox') })]
    : [];
  const home = homePageName(site);
  const head = `create or modify navigation Responsive title ${printString(site.mainModule.replaceAll('_', ' '))} home page ${home}`;
  return `${widget(`${head} menu`, {}, [item({ caption: 'Home', page: home }, 'home'), ...inbox, ...items])};`;
}
