import { type ErrorBody, ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { quote, shorten } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { AgentTab, type TabAccess } from '../../pages/agent/agent-tab.js';
import { performStep, type Step } from '../../pages/agent/steps.js';
import { OUTLINE_LIMITS } from '../../pages/agent/text.js';
import { PageEngine, TabClosed } from '../../pages/engine.js';
import type { Effect } from '../../pages/protocol.js';
import { personScopes } from '../../sign-in/sessions.js';
import { mayActAs } from '../act-as.js';
import { leadingThatFit, nextOffset } from '../reply-size.js';
import type { ToolContext } from '../tool.js';
import { readOnlyCaller } from './request.js';

/** An outline has more tokens for its length than prose has. */
const OUTLINE_CHARACTERS = LIMITS.replyCharacters / 2;
const MESSAGE_CHARACTERS = LIMITS.replyCharacters / 8;

/** With `as`, the owner wants the page that the person would see, so the user has a session's scopes and not a key's. */
async function asInBrowser({ runtime, caller }: ToolContext): Promise<Caller> {
  if (caller.kind !== 'user' || caller.actingOwner === undefined) return caller;
  return { ...caller, scopes: await runtime.read(caller, (session) => personScopes(session, caller)) };
}

async function accessOf(context: ToolContext): Promise<TabAccess> {
  const { runtime, served, signal } = context;
  const caller = await asInBrowser(context);
  return { engine: PageEngine.of(runtime), caller: served.readOnly ? readOnlyCaller(caller) : caller, signal };
}

function messageOf(effect: Effect): object {
  if (effect.kind === 'message')
    return { type: effect.type, text: shorten(effect.text, OUTLINE_LIMITS.textCharacters) };
  return { type: effect.kind, ...('url' in effect && { url: shorten(effect.url, OUTLINE_LIMITS.textCharacters) }) };
}

const itemsOf = (menuLines: readonly string[]): string => menuLines.join(' ').replace(/\] current|\]|\s/g, '');

/** `seenMenu` is the menu of the last reply, which is not told again. */
function replyOf(
  { effects, outline: { lines, menuLines } }: AgentTab,
  offset = 0,
  seenMenu: readonly string[] = [],
): object {
  const repeated = itemsOf(menuLines) === itemsOf(seenMenu) ? menuLines.map((line) => line.trim()) : [];
  // The last ones say why a step has failed.
  const messages = leadingThatFit(effects.map(messageOf).reverse(), MESSAGE_CHARACTERS).reverse();
  const outline = leadingThatFit(lines.slice(offset), OUTLINE_CHARACTERS);
  return {
    ...(messages.length < effects.length && { earlierMessages: effects.length - messages.length }),
    ...(messages.length > 0 && { messages }),
    outline: outline.filter((line) => !repeated.includes(line.trim())),
    ...nextOffset(offset, outline.length, lines.length),
  };
}

export async function openPage(
  { page, params, offset }: { page?: string; params?: Record<string, unknown>; offset?: number },
  context: ToolContext,
): Promise<object> {
  const isName = page !== undefined && page !== '' && !page.includes('/');
  if (params && !isName && Object.keys(params).length > 0)
    throw new ModelwrightError('INVALID_ARGUMENT', "params go with a page's name, as in Module.Page.");
  const where = isName ? { page, params } : { url: page };
  const tab = await AgentTab.open(await accessOf(context), { kind: 'open', ...where }).catch((error: unknown) => {
    if (!(error instanceof ModelwrightError) || error.code !== 'INVALID_ARGUMENT' || params) throw error;
    throw new ModelwrightError(error.code, error.message, { hint: "Give the page's parameters in params." });
  });
  return { tab: tab.id, ...replyOf(tab, offset) };
}

interface Failure {
  readonly error: ErrorBody;
  readonly stepsDone: number;
}

/** The steps before a failed one stand, so its error says how far the call has come. */
async function performSteps(tab: AgentTab, steps: readonly Step[]): Promise<Failure | undefined> {
  for (const [index, step] of steps.entries()) {
    const isLast = index === steps.length - 1;
    try {
      await performStep(tab, step, isLast);
    } catch (error) {
      if (!(error instanceof ModelwrightError)) throw error;
      const what = step.widget === undefined ? step.do : `${step.do} ${quote(step.widget)}`;
      const others = [index > 0 && 'The steps before it were done.', !isLast && 'Those after it were not tried.'];
      const message = [`Step ${index + 1}, ${what}: ${error.message}`, ...others].filter(Boolean).join(' ');
      return { error: { ...error.toJSON(), message }, stepsDone: index };
    }
  }
  return undefined;
}

/** The reply leaves the tab's id out, as it may be stored for a retry. */
export async function usePage(
  { tab: id, steps = [], offset }: { tab: string; steps?: readonly Step[]; offset?: number },
  context: ToolContext,
): Promise<object> {
  const tab = await AgentTab.resume(await accessOf(context), id).catch((error: unknown) => {
    if (!(error instanceof TabClosed) || !mayActAs(context.caller)) throw error;
    throw new ModelwrightError(error.code, error.message, {
      hint: 'Give the same "as" as to open_page, or open the page again.',
    });
  });
  const seenMenu = steps.length > 0 ? tab.outline.menuLines : [];
  const failure = await performSteps(tab, steps);
  await tab.bringUpToDate();
  return { ok: !failure, ...failure, ...replyOf(tab, offset, seenMenu) };
}

/** A stored reply of `usePage` without the outline and the error's text, which show records that may be hidden by now. */
export function withoutPage(reply: object): object {
  const { ok, error, stepsDone, messages } = reply as Partial<Failure> & { ok: boolean; messages?: object[] };
  const failure = error && { error: { code: error.code, message: 'A step failed.' }, stepsDone };
  return { ok, ...failure, messages, note: 'To see the page as it is now, call use_page without steps.' };
}
