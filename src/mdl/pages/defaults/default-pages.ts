// The pages of an application that has no navigation. They are MDL text, as any other page is.

import { assertDefined } from '../../../common/errors.js';
import { sameName } from '../../../common/text.js';
import { readDefinitions } from '../../documents.js';
import type { Domain } from '../../model/domain.js';
import type { Definition } from '../../model/elements.js';
import type { ViewDefinition } from '../tree.js';
import { actionPage } from './action-pages.js';
import { entityPages } from './entity-pages.js';
import { homePage, homePageName, printNavigation, sectionsOf } from './home.js';
import { type FlowSignature, Site } from './site.js';
import { type DefaultPage, printPage } from './text.js';
import { workflowPages } from './workflow-pages.js';

function generate(domain: Domain, flows: readonly FlowSignature[]): { pages: DefaultPage[]; navigation: string } {
  const site = new Site(domain, flows);
  const pages = [
    ...site.entities.flatMap((entity) => entityPages(site, entity)),
    ...site.actions.map((action) => actionPage(site, action)),
    ...workflowPages(site),
  ];
  const names = [homePageName(site), ...pages.map(({ name }) => name)];
  const sections = sectionsOf(site, new Set(names.map((name) => name.toLowerCase())));
  return {
    pages: [homePage(site, sections), ...pages].filter(({ name }) => !domain.model.find('page', name)),
    navigation: printNavigation(site, sections),
  };
}

/** The statements that make them the application's own. They leave the pages and the navigation that it has. */
export function printDefaultPages(domain: Domain, flows: readonly FlowSignature[]): string[] {
  const { pages, navigation } = generate(domain, flows);
  const hasNavigation = domain.model.all('navigation').length > 0;
  return [...pages.map((page) => printPage(page, page.widgets())), ...(hasNavigation ? [] : [navigation])];
}

/** The default page with this name, if users can open one. */
export function findDefaultPage(
  domain: Domain,
  flows: readonly FlowSignature[],
  name: string,
): DefaultPage | undefined {
  const hasNavigation = domain.model.all('navigation').length > 0;
  const pages = hasNavigation ? workflowPages(new Site(domain, [])) : generate(domain, flows).pages;
  return pages.find((one) => sameName(one.name, name));
}

export function printDefaultPage(domain: Domain, flows: readonly FlowSignature[], name: string): string | undefined {
  const page = findDefaultPage(domain, flows, name);
  return page && printPage(page, page.widgets());
}

function readPage(page: DefaultPage, widgets: readonly string[]): ViewDefinition<'page'> {
  return assertDefined(
    readDefinitions(printPage(page, widgets)).find((one) => one.kind === 'page'),
    page.name,
  );
}

/** A page's widgets are written and parsed only when it is opened, as there may be hundreds. */
function lazyPage(page: DefaultPage): Definition {
  let whole: ViewDefinition<'page'> | undefined;
  return {
    ...readPage(page, []),
    get children() {
      whole ??= readPage(page, page.widgets());
      return whole.children;
    },
  };
}

/** For `bindPages`. */
export function defaultDocuments(domain: Domain, flows: readonly FlowSignature[]): Definition[] {
  const { pages, navigation } = generate(domain, flows);
  return [...pages.map(lazyPage), ...readDefinitions(navigation)];
}

/** The inbox and the pages of tasks, which an application keeps when it gets its own navigation. */
export const workflowDocuments = (domain: Domain): Definition[] => workflowPages(new Site(domain, [])).map(lazyPage);
