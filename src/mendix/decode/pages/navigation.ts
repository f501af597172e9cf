import type { Part } from '../../part.js';
import type { Unit } from '../../project.js';
import {
  type DecodeContext,
  docComment,
  type ElementText,
  fixedText,
  optionalClause,
  quoted,
} from '../element-text.js';
import { actionOf } from './actions.js';
import { printProperties, type Scope } from './tree.js';
import { iconOf } from './values.js';

const PROFILES = ['Responsive', 'Phone', 'Tablet'];

const declaredWhole = (text: ElementText): ElementText => ({ ...text, declare: text.write });

function itemsText(holder: Part, context: DecodeContext): string {
  const scope: Scope = { ...context, widgets: () => [], note() {} };
  const lines = holder.parts('items').map((item) => {
    const [caption, icon] = [quoted(item.translated('caption', context.language)), iconOf(item.part('icon'))];
    if (item.parts('items').length > 0)
      return `menu ${caption}${printProperties({ Icon: icon })} ${itemsText(item, context)}`;
    return `menu item ${caption}${printProperties({ OnClick: actionOf(item.part('action'), scope), Icon: icon })}`;
  });
  return ['{', ...lines, '}'].join('\n');
}

export function menuText({ name, folder, root }: Unit, context: DecodeContext): ElementText {
  const head = `${docComment(root)}create or modify menu ${name}${optionalClause('folder', folder)}`;
  return declaredWhole(fixedText('menu', name, `${head} ${itemsText(root.part('itemCollection'), context)};`));
}

function targetOf(home: Part): string {
  const kind = ['page', 'microflow', 'nanoflow'].find((one) => home.text(one));
  return kind ? `${kind} ${home.text(kind)}` : '';
}

function profileText(name: string, profile: Part, context: DecodeContext): ElementText[] {
  const homes = [profile.part('homePage'), ...profile.parts('homeItems'), ...profile.parts('roleBasedHomePages')]
    .filter(targetOf)
    .map((home) => `home ${targetOf(home)}${home.text('userRole') && ` for ${home.text('userRole')}`}`);
  // An application without navigation gets its default pages.
  if (homes.length === 0) return [];
  const login = profile.part('loginPageSettings').text('page');
  const notFound = profile.part('notFoundHomepage').text('page');
  const title =
    profile.translated('appTitle', context.language) || profile.translated('applicationTitle', context.language);
  const clauses = [
    `create or modify navigation ${name}${optionalClause('title', title)}`,
    ...homes,
    login && `login page ${login}`,
    notFound && `not found page ${notFound}`,
    `menu ${itemsText(profile.part(profile.has('menu') ? 'menu' : 'menuItemCollection'), context)};`,
  ];
  return [declaredWhole(fixedText('navigation', name, ...clauses.filter(Boolean)))];
}

/** An offline profile runs online here. Those of native applications are left out. */
export const navigationTexts = ({ root }: Unit, context: DecodeContext): ElementText[] =>
  PROFILES.flatMap((name) => {
    const ofKind = (kind: string): Part | undefined =>
      root.parts('profiles').find((one) => (one.text('kind') || one.name) === kind);
    const profile = ofKind(name) ?? ofKind(`${name}Offline`);
    return profile ? profileText(name, profile, context) : [];
  });
