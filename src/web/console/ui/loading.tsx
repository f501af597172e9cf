import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { CallError } from '../api.js';

export interface Load<Value> {
  /** The earlier value stays while the next one loads, so that nothing flickers. */
  readonly value?: Value;
  readonly error?: unknown;
  readonly isBusy: boolean;
  reload(): void;
}

export function useLoad<Value>(work: () => Promise<Value>, inputs: readonly unknown[] = []): Load<Value> {
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<{ of?: string; value?: Value; error?: unknown }>({});
  const of = JSON.stringify([round, inputs]);
  useEffect(() => {
    let isWanted = true;
    work().then(
      (value) => isWanted && setOutcome({ of, value }),
      (error: unknown) => isWanted && setOutcome({ of, error }),
    );
    return () => {
      isWanted = false;
    };
  }, [of]);
  return { ...outcome, isBusy: outcome.of !== of, reload: () => setRound((last) => last + 1) };
}

/** Tracks the progress and the error of work that a button starts. */
export function useTask(): { run(work: () => Promise<unknown>): void; isBusy: boolean; error?: unknown } {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  return {
    ...state,
    run(work) {
      if (state.isBusy) return;
      setState({ isBusy: true });
      work().then(
        () => setState({ isBusy: false }),
        (error: unknown) => setState({ isBusy: false, error }),
      );
    },
  };
}

/** Debounces a value: it updates once the value has stopped changing for a moment. */
export function useDebounced<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 250);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const notice = useRef<HTMLDivElement | null>(null);
  // In a long form the message may be out of sight.
  useEffect(() => void notice.current?.scrollIntoView({ block: 'nearest' }), [error]);
  if (error === undefined) return null;
  return (
    <div ref={notice} class="notice bad" role="alert">
      <p>
        {error instanceof Error ? error.message : String(error)} {error instanceof CallError && error.hint}
      </p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Loaded<Value>({ from, children }: { from: Load<Value>; children(value: Value): ComponentChildren }) {
  if (from.error !== undefined && !from.isBusy) return <Failure error={from.error} retry={from.reload} />;
  return (
    <div class="loaded" aria-busy={from.isBusy}>
      {from.value === undefined ? (
        <p class="loading" role="status">
          Loading…
        </p>
      ) : (
        children(from.value)
      )}
    </div>
  );
}
