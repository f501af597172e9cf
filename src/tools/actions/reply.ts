import { LIMITS } from '../../common/limits.js';
import { isObject, listSome } from '../../common/text.js';
import type { RunReport } from '../../run/index.js';
import { sizeOf, textThatFits } from '../reply-size.js';

// The action has already run, so a reply that is too long is shortened, never refused.

/** The result always has this much room, whatever else there is to report. */
const ROOM_FOR_RESULT = LIMITS.replyCharacters / 3;

class ReplyBudget {
  /** What was left out of each key of the reply. */
  readonly notes: Record<string, string> = {};
  #room = LIMITS.replyCharacters - ROOM_FOR_RESULT;

  /** Returns the first items that fit, by default in half of the remaining room. */
  list<T>(key: string, items: readonly T[], omitted = 0, room = this.#room / 2): T[] {
    const kept: T[] = [];
    let used = 0;
    for (const item of items) {
      const size = sizeOf(item) + 1;
      if (used + size > room) break;
      used += size;
      kept.push(item);
    }
    this.#room -= used;
    const total = items.length + omitted;
    if (kept.length < total) this.notes[key] = `Only the first ${kept.length} of ${total} fit in a reply.`;
    return kept;
  }

  /** Keeps both ends, as the trace itself does. */
  trace<T>(steps: readonly T[]): T[] {
    const count = this.list('trace', steps, 0, this.#room).length;
    if (count === steps.length) return [...steps];
    const half = count >> 1;
    this.notes.trace = `Only the first and the last ${half} steps fit in a reply.`;
    return [...steps.slice(0, half), ...steps.slice(steps.length - half)];
  }

  result(value: unknown): unknown {
    const room = this.#room + ROOM_FOR_RESULT;
    if (Array.isArray(value)) return this.list('result', value, 0, room);
    if (sizeOf(value) <= room) return value;
    if (!isObject(value)) {
      const start = textThatFits(String(value), 0, room);
      this.notes.result = `Only the first ${start.length} of ${String(value).length} characters fit in a reply.`;
      return start;
    }
    const smallestFirst = Object.entries(value).sort(([, a], [, b]) => sizeOf(a) - sizeOf(b));
    const left = smallestFirst.slice(this.list('result', smallestFirst, 0, room).length).map(([field]) => field);
    if (left.length > 0) this.notes.result = `Left out, as too long for a reply: ${listSome(left)}.`;
    const dropped = new Set(left);
    return Object.fromEntries(Object.entries(value).filter(([field]) => !dropped.has(field)));
  }
}

export function actionReply(action: string, report: RunReport<unknown>): object {
  const { value, pages, changes, stopped, trace } = report;
  const budget = new ReplyBudget();
  const messages = budget.list('messages', report.messages.items, report.messages.omitted);
  const validation = budget.list('validation', report.validation.items, report.validation.omitted);
  const extras = {
    ...(pages.items.length > 0 && { pages: budget.list('pages', pages.items, pages.omitted) }),
    ...(changes && { dryRun: true, changes: budget.list('changes', changes) }),
    ...(stopped && { stopped: `The dry run stopped before ${stopped}.` }),
    ...(trace && { trace: budget.trace(trace) }),
  };
  const result = budget.result(value ?? null);
  const { notes } = budget;
  if (report.hasMoreChanges) notes.changes = `Only the first ${extras.changes?.length} fit in a reply.`;
  return { ok: true, action, result, messages, validation, ...extras, ...(Object.keys(notes).length > 0 && { notes }) };
}
