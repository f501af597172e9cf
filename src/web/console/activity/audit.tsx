import { useState } from 'preact/hooks';
import { plural } from '../../../common/text.js';
import { useSession } from '../api.js';
import { Loaded, useDebounced, useLoad } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Badge, Confirm, clientLabel, Dialog, Empty, Search, Select, Table, When } from '../ui/parts.js';
import { type Write, WrittenValues } from '../ui/written-values.js';

interface Entry extends Write {
  readonly call: string;
  readonly madeAt: string;
  readonly author: string;
  readonly client?: string;
  readonly tool?: string;
  readonly action?: string;
}

const OPERATIONS = [
  ['', 'All writes'],
  ['create', 'Creates'],
  ['update', 'Updates'],
  ['delete', 'Deletes'],
] as const;
const TONES = { create: 'good', update: '', delete: 'bad' } as const;

const OUTCOMES = { recreated: 'brought back', updated: 'set back', deleted: 'deleted' } as const;
const MOST_LISTED = 10;

const Written = ({ of: { op, object, recordId } }: { of: Write }) => (
  <>
    <Badge tone={TONES[op]}>{op}</Badge> {object} #{recordId}
  </>
);

function Restore({ entry, onClose, onDone }: { entry: Entry; onClose(): void; onDone(): void }) {
  const { call } = useSession();
  const restore = (dryRun: boolean) => call<Record<string, number>>('restore_records', { call: entry.call, dryRun });
  const planned = useLoad(() =>
    Promise.all([
      restore(true),
      call<{ entries: Entry[]; total: number }>('query_audit', { call: entry.call, limit: MOST_LISTED }),
    ]),
  );
  const outcomeOf = (counts: Record<string, number>): string =>
    Object.entries(OUTCOMES)
      .flatMap(([key, words]) => (counts[key] ? `${plural(counts[key], 'record')} will be ${words}.` : []))
      .join(' ');
  return (
    <Dialog title="Take this call back" onClose={onClose}>
      <Loaded from={planned}>
        {([counts, { entries, total }]) => (
          <>
            <p>This undoes everything that {entry.author} wrote in the call:</p>
            <ul class="plain">
              {entries.map((one, index) => (
                <li key={index}>
                  <Written of={one} />
                </li>
              ))}
              {total > entries.length && <li class="muted">and {plural(total - entries.length, 'more write')}</li>}
            </ul>
            <p class="notice">{outcomeOf(counts)} You can take this back too.</p>
            <Confirm label="Take back" action={() => restore(false).then(onDone)} onCancel={onClose} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export function AuditTrail({ round }: { round: number }) {
  const { call, can } = useSession();
  const [typed, setTyped] = useState('');
  const [op, setOp] = useState('');
  const [chosen, setChosen] = useState<Entry>();
  const query = { author: useDebounced(typed.trim()) || undefined, op: op || undefined };
  const list = usePages(
    (page) => call<{ entries: Entry[]; total: number }>('query_audit', { ...query, ...page }),
    [query, round],
  );
  const row = (entry: Entry, index: number) => (
    <tr key={index}>
      <td>
        <When at={entry.madeAt} />
      </td>
      <td>
        {entry.author}
        <small>
          {[entry.action ?? entry.tool, entry.client && clientLabel(entry.client)].filter(Boolean).join(', ')}
        </small>
      </td>
      <td>
        <Written of={entry} />
      </td>
      <td class="wide">
        <WrittenValues of={entry} />
      </td>
      <td>
        {can('restore_records') && (
          <button type="button" class="link" onClick={() => setChosen(entry)}>
            Take back…
          </button>
        )}
      </td>
    </tr>
  );
  return (
    <>
      <div class="toolbar">
        <Search label="User's exact name" value={typed} onChange={setTyped} />
        <Select label="Kind of write" value={op} options={OPERATIONS} onChange={setOp} />
      </div>
      <Loaded from={list}>
        {({ entries }) =>
          entries.length === 0 ? (
            <Empty title={query.author || op ? 'No write matches' : 'No record has been written yet'} />
          ) : (
            <Table stacks columns={['When', 'Who', 'What', 'Values', '']}>
              {entries.map(row)}
            </Table>
          )
        }
      </Loaded>
      <Pager of={list} />
      {chosen && (
        <Restore
          entry={chosen}
          onClose={() => setChosen(undefined)}
          onDone={() => {
            setChosen(undefined);
            list.reload();
          }}
        />
      )}
    </>
  );
}
