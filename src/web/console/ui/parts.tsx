import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Failure, useTask } from './loading.js';

export interface Parent {
  readonly children?: ComponentChildren;
}

export const Empty = ({ title, children }: Parent & { title: string }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Needs = ({ scope }: { scope: string }) => (
  <Empty title={`This needs the ${scope} scope`}>Sign in as the owner, or with a key that has it.</Empty>
);

export const Heading = ({ title, children }: Parent & { title: string }) => (
  <div class="heading">
    <h1>{title}</h1>
    {children}
  </div>
);

export const NavLink = ({ to, isCurrent, children }: Parent & { to: string; isCurrent: boolean }) => (
  <a href={to} aria-current={isCurrent ? 'page' : undefined}>
    {children}
  </a>
);

export const Badge = ({ tone = '', children }: Parent & { tone?: '' | 'good' | 'bad' }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const When = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })}
  </time>
);

/** Shortens a browser's long user agent string. */
export const clientLabel = (client: string): string => (client.startsWith('Mozilla/') ? 'a browser' : client);

/** With `stacks`, a phone shows each row's cells below each other, without the headings. */
export const Table = ({ columns, stacks, children }: Parent & { columns: readonly string[]; stacks?: boolean }) => (
  <div class={stacks ? 'table stacks' : 'table'}>
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

interface ChoiceProps {
  readonly label: string;
  readonly value: string;
  readonly options: readonly (readonly [value: string, text: string])[];
  onChange(value: string): void;
}

export const Select = ({ label, value, options, onChange }: ChoiceProps) => (
  <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
    {options.map(([own, text]) => (
      <option key={own} value={own}>
        {text}
      </option>
    ))}
  </select>
);

export const Search = ({ label, value, onChange }: Omit<ChoiceProps, 'options'>) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    value={value}
    onInput={(event) => onChange(event.currentTarget.value)}
    // Enter would submit the enclosing form, with whatever was chosen before the search.
    onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
  />
);

export const Check = ({ isOn, onChange, children }: Parent & { isOn: boolean; onChange(isOn: boolean): void }) => (
  <label class="check">
    <input type="checkbox" checked={isOn} onChange={(event) => onChange(event.currentTarget.checked)} />
    {children}
  </label>
);

export const Form = ({ onSubmit, children }: Parent & { onSubmit(): void }) => (
  <form
    // A quick answer arrives between the two clicks of a double click, which would then send the form twice.
    onClickCapture={(event) => {
      if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
    }}
    onSubmit={(event) => {
      event.preventDefault();
      onSubmit();
    }}
  >
    {children}
  </form>
);

/** The browser's own dialog holds the focus, closes on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Parent & { title: string; onClose(): void }) {
  const [dialog, id] = [useRef<HTMLDialogElement | null>(null), useId()];
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => void setTimeout(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          ✕
        </button>
      </header>
      {children}
    </dialog>
  );
}

/** A dialog's confirm and cancel buttons. */
export function Confirm({ label, action, onCancel }: { label: string; action(): Promise<unknown>; onCancel(): void }) {
  const task = useTask();
  return (
    <>
      <Failure error={task.error} />
      <div class="buttons">
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
        <button type="button" class="danger" aria-disabled={task.isBusy} onClick={() => task.run(action)}>
          {label}
        </button>
      </div>
    </>
  );
}

export function Copyable({ text, label }: { text: string; label: string }) {
  const block = useRef<HTMLPreElement | null>(null);
  const [done, setDone] = useState<{ text: string; word: string }>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setDone({ text, word: 'Copied' });
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setDone({ text, word: 'Selected' });
    }
  };
  return (
    <figure class="copyable" aria-label={label}>
      <pre ref={block}>{text}</pre>
      <button type="button" aria-live="polite" onClick={copy}>
        {done?.text === text ? done.word : 'Copy'}
      </button>
    </figure>
  );
}
