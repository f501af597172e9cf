import { shorten } from '../../../common/text.js';

export interface Write {
  readonly op: 'create' | 'update' | 'delete';
  readonly object: string;
  readonly recordId: string;
  readonly before?: Readonly<Record<string, unknown>>;
  readonly after?: Readonly<Record<string, unknown>>;
}

const LONGEST_VALUE = 200;

const textOf = (value: unknown): string => shorten(String(value ?? ''), LONGEST_VALUE) || 'empty';

export function WrittenValues({ of: { op, before = {}, after = {} } }: { of: Write }) {
  const values = Object.entries({ ...before, ...after }).filter(([, value]) => op === 'update' || value !== null);
  return (
    <>
      {values.map(([field, value]) => (
        <span key={field} class="pair">
          <span class="muted">{`${field} `}</span>
          {op === 'update' && <del>{textOf(before[field])}</del>}
          {`${op === 'update' ? ' → ' : ''}${textOf(value)} `}
        </span>
      ))}
    </>
  );
}
