import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { bindProfile } from '../../mdl/pages/bind.js';
import type { BoundMenuItem } from '../../mdl/pages/bound.js';
import { type MenuItem, readNavigation } from '../../mdl/pages/navigation.js';
import { propertyOf } from '../../mdl/pages/tree.js';
import { clientAction } from './page-actions.js';
import type { WantedPart } from './wanted.js';

export const MENU = 'menuItemCollection/items';

function wantedItems(bound: readonly BoundMenuItem[], written: readonly MenuItem[]): WantedPart[] {
  return written.map((item, index) => {
    const { text: caption, at } = item.caption;
    const items = wantedItems(bound[index]?.items ?? [], item.items);
    const action = clientAction(bound[index]?.action, 'nested');
    const icon = propertyOf(item, 'Icon');
    const stated = propertyOf(item, 'OnClick') ?? propertyOf(item, 'Action');
    return {
      kind: 'MenuItem',
      keys: [caption],
      what: `the menu item '${caption}'`,
      at,
      made: { $Type: 'Menus$MenuItem', caption, action, items: items.map(({ made }) => made) },
      fields: { action },
      lists: { items },
      gaps: [
        ...(action ? [] : [['other-navigation', `The action of the menu item '${caption}'`, stated?.text] as const]),
        ...(icon ? [['other-navigation', `The icon of the menu item '${caption}'`, icon.text] as const] : []),
      ],
    };
  });
}

/** A page that the script leaves out stays, because the server cannot blank a reference. So does a menu, as in mxcli. */
export function wantedProfile(domain: Domain, element: Element<'navigation'>): WantedPart {
  const { navigation, menu } = bindProfile(domain, element);
  const { home, loginPage, notFoundPage, title } = navigation;
  const written = readNavigation(element.body);
  return {
    kind: 'NavigationProfile',
    keys: [],
    what: `the navigation ${element.name.text}`,
    at: element.name.at,
    made: {},
    fields: {
      homePage: home && { $Type: 'Navigation$HomePage', page: null, microflow: null, [home.kind]: home.name },
      'loginPageSettings/page': loginPage,
      notFoundHomepage: notFoundPage && { $Type: 'Navigation$NotFoundHomePage', page: notFoundPage },
    },
    lists: written.hasMenu && { [MENU]: wantedItems(menu, written.menu) },
    gaps: [
      ['other-navigation', 'A nanoflow as the home', home?.kind === 'nanoflow' && home.name],
      ['other-navigation', 'What cannot be read of the navigation', written.problems[0]?.text],
      ['other-navigation', '"alter navigation"', element.amendments.length],
      ...(title === undefined ? [] : [['other-navigation', "The application's title", title] as const]),
      ...written.homes.flatMap(({ role, target }) =>
        role ? [['other-navigation', `The home for ${role.text}`, target.text] as const] : [],
      ),
    ],
  };
}
