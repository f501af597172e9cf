// Carries out what a microflow has asked of the pages.

import { sameName } from '../../common/text.js';
import { userRolesOf } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import { actionFailed, LiveObject, type PageCommand } from '../../objects/index.js';
import { fileAddress } from '../files.js';
import { callFlow } from '../render/sources.js';
import { Commands } from '../tab/commands.js';
import type { OpenTab } from '../tab/open-tab.js';
import { closePage, openPage } from '../tab/page-stack.js';
import { type PageGrant, type PageState, shownPages } from '../tab/state.js';
import { performClientAction } from './client-actions.js';
import { reportFailure } from './report.js';

/** Where the commands come from. */
export interface Origin {
  /** Undefined for a home flow. */
  readonly page?: PageState;
  /** The pages that they open rest on it. */
  readonly grant: PageGrant;
}

/** Marks the kept results that concern the refreshed objects, to be made anew for the next view. */
function refreshSources(tab: OpenTab, { refreshed, refreshedEntities }: Commands): void {
  if (refreshed.size + refreshedEntities.size === 0) return;
  const { domain } = tab.session.schema;
  const keys = new Set([...refreshed].flatMap((object) => tab.objects.keysOf(object)));
  const concerns = (listed: string, entity: Entity): boolean => {
    const own = domain.model.find('entity', listed);
    return domain.isA(entity, listed) || (own !== undefined && domain.isA(own, entity.name.text));
  };
  for (const source of [...tab.state.history, ...tab.state.popups].flatMap(({ sources }) => Object.values(sources))) {
    const { listed } = source;
    source.isStale ||=
      source.arguments.some((key) => keys.has(key)) ||
      (listed !== undefined && [...refreshedEntities].some((entity) => concerns(listed, entity)));
  }
}

async function download(
  tab: OpenTab,
  { file, showsInBrowser }: PageCommand & { kind: 'download file' },
): Promise<void> {
  const url = file instanceof LiveObject && (await fileAddress(tab.context, file));
  if (!url) throw actionFailed('The file cannot be downloaded: it is empty, or you may not read it.');
  tab.effects.push({ kind: 'download', url, showsInBrowser });
}

/** The setting in `show page … with Title = …`, unless the page has a parameter of that name. */
function titleOf(tab: OpenTab, command: PageCommand & { kind: 'show page' }): string | undefined {
  const isTitle = (name: string): boolean => sameName(name, 'Title');
  const [, title] = [...command.arguments].find(([name]) => isTitle(name)) ?? [];
  const isParameter = tab.pages.signature(command.page)?.parameters.some(({ name }) => isTitle(name));
  return typeof title === 'string' && !isParameter ? title : undefined;
}

async function carryOut(tab: OpenTab, commands: Commands, { page, grant }: Origin): Promise<void> {
  // The first `close page` is about the page that called the flow, even if the flow has opened another.
  let toClose = page;
  for (const command of commands.list) {
    switch (command.kind) {
      case 'message':
        tab.showMessage(command);
        break;
      case 'feedback':
        tab.giveFeedback(command);
        break;
      case 'show page': {
        const { page: name, arguments: given, task } = command;
        openPage(tab, { name, grant, arguments: given, title: titleOf(tab, command), task });
        break;
      }
      case 'close page': {
        const closed = toClose ?? shownPages(tab.state).at(-1);
        if (closed) closePage(tab, closed);
        toClose = undefined;
        break;
      }
      case 'show home page':
        if (page) await openHome(tab);
        break;
      case 'download file':
        await download(tab, command);
        break;
      case 'client action':
        performClientAction(tab, command, commands);
        break;
    }
  }
}

/**
 * Does the work of an action, and then what it has asked of the pages. If the work fails, it is rolled back, the user is
 * told, and the result is false.
 */
export async function perform(
  tab: OpenTab,
  origin: Origin,
  work: (commands: Commands) => Promise<unknown>,
): Promise<boolean> {
  const commands = new Commands();
  const hadPage = tab.state.current !== undefined;
  if (!(await reportFailure(tab, () => tab.attempt(() => work(commands), commands), commands))) return false;
  const isDone = await reportFailure(tab, () => carryOut(tab, commands, origin));
  refreshSources(tab, commands);
  if (origin.page && hadPage && tab.state.current === undefined) {
    const { popups } = tab.state;
    await openHome(tab);
    tab.state.popups = [...new Set([...popups, ...tab.state.popups])];
  }
  return isDone;
}

/** Without a home that the user may open, the tab stays as it is. */
export async function openHome(tab: OpenTab): Promise<void> {
  const { navigation, session } = tab;
  const roles = userRolesOf(session.schema, session.caller);
  const own = navigation?.roleHomes.find(({ userRole }) => roles.some(({ name }) => sameName(name.text, userRole)));
  const home = own ?? navigation?.home;
  if (!home || !tab.has(home)) return;
  const { kind, name } = home;
  const grant = { kind, name };
  if (kind === 'page') openPage(tab, { name, grant });
  else if (!tab.isPoll) await perform(tab, { grant }, () => callFlow(tab, { callee: kind, name }, []));
}
