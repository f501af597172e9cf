import { useState } from 'preact/hooks';
import { type Load, useLoad } from './loading.js';

const PAGE_SIZE = 25;

export interface Page {
  readonly total: number;
  readonly nextOffset?: number;
}

export interface Paged<Value> extends Load<Value> {
  readonly offset: number;
  turn(to: number | 'back'): void;
}

/** A page can end early to fit in a reply, so earlier offsets are remembered. New inputs go back to the first page. */
export function usePages<Value extends Page>(
  work: (page: { limit: number; offset: number }) => Promise<Value>,
  inputs: readonly unknown[] = [],
): Paged<Value> {
  const of = JSON.stringify(inputs);
  const [turned, setTurned] = useState({ of, offsets: [0] });
  if (turned.of !== of) setTurned({ of, offsets: [0] });
  const offsets = turned.of === of ? turned.offsets : [0];
  const offset = offsets.at(-1) ?? 0;
  return {
    ...useLoad(() => work({ limit: PAGE_SIZE, offset }), [of, offset]),
    offset,
    turn: (to) => setTurned({ of, offsets: to === 'back' ? offsets.slice(0, -1) : [...offsets, to] }),
  };
}

export function Pager({ of: { value, offset, turn, isBusy } }: { of: Paged<Page> }) {
  if (!value || (value.total === 0 && offset === 0)) return null;
  const { total, nextOffset } = value;
  const [first, last, all] = [offset + 1, nextOffset ?? total, total].map((count) => count.toLocaleString('en'));
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  const button = (text: string, to: number | 'back' | undefined) => (
    <button type="button" aria-disabled={to === undefined} onClick={() => isBusy || to === undefined || turn(to)}>
      {text}
    </button>
  );
  return (
    <div class="pager">
      <span role="status">{offset < total ? `${first}–${last} of ${all}` : `${all} in all`}</span>
      {(offset > 0 || nextOffset !== undefined) && (
        <>
          {button('Previous', offset > 0 ? 'back' : undefined)}
          {button('Next', nextOffset)}
        </>
      )}
    </div>
  );
}
