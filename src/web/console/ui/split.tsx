import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Parent } from './parts.js';

interface SplitProps extends Parent {
  /** What the list holds. */
  readonly label: string;
  readonly list: ComponentChildren;
  /** The address at which nothing is chosen. A phone shows the list there, and otherwise only the chosen page. */
  readonly home: string;
  readonly chosen?: string;
  readonly isNarrow?: boolean;
}

const STEPS: Readonly<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = STEPS[event.key];
  if (!step) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, summary, a')].filter((one) =>
    one.checkVisibility(),
  );
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

/** A list beside the page of what is chosen in it. */
export function Split({ label, list, home, chosen, isNarrow, children }: SplitProps) {
  const [page, shown] = [useRef<HTMLElement | null>(null), useRef(chosen)];
  // Move the focus to the page. Otherwise a keyboard user would have to tab through the rest of the list.
  useEffect(() => {
    if (chosen !== undefined && chosen !== shown.current) {
      page.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    shown.current = chosen;
  }, [chosen]);
  return (
    <div class={`split ${isNarrow ? 'narrow' : ''} ${chosen === undefined ? '' : 'chosen'}`}>
      <nav class="list" aria-label={label} onKeyDown={moveFocus}>
        {list}
      </nav>
      <section ref={page} tabIndex={-1}>
        <a class="back" href={home}>
          ← {label}
        </a>
        {children}
      </section>
    </div>
  );
}
