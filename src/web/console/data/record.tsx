import { useRef, useState } from 'preact/hooks';
import { isObject, quote } from '../../../common/text.js';
import { useSession } from '../api.js';
import { Failure, Loaded, useLoad, useTask } from '../ui/loading.js';
import { Confirm, Dialog, Form } from '../ui/parts.js';
import { Cell } from './cell.js';
import { Entries } from './controls.js';
import { type Entry, type InputStates, initialStates, inputOfField, valueOfInput } from './inputs.js';
import { type DataObject, describeObject, type Field, type Values } from './objects.js';

interface Ending {
  onClose(): void;
  onDone(message: string): void;
}

function entryOf(field: Field, record?: Values): Entry {
  const initial = record ? record[field.name] : field.default;
  const keepsSecret = record && field.writeOnly ? 'Leave it empty to keep it.' : undefined;
  return {
    name: field.name,
    label: field.label,
    // A single-line input would drop the line breaks.
    input: typeof initial === 'string' && initial.includes('\n') ? { kind: 'lines' } : inputOfField(field),
    hint: keepsSecret ?? field.documentation,
    isRequired: field.required && (record !== undefined || field.default === undefined),
    initial,
  };
}

/** Returns only the edited fields, so that what others have written meanwhile is kept. */
function editsOf(entries: readonly Entry[], inputStates: InputStates, isNew: boolean): Values {
  const initial = initialStates(entries);
  const edited = entries.filter(({ name }) => JSON.stringify(inputStates[name]) !== JSON.stringify(initial[name]));
  return Object.fromEntries(
    edited.map(({ name, input }) => {
      if (input.kind !== 'records' || isNew) return [name, valueOfInput(input, inputStates[name])];
      const [before, after] = [initial[name] as string[], inputStates[name] as string[]];
      return [
        name,
        { add: after.filter((id) => !before.includes(id)), remove: before.filter((id) => !after.includes(id)) },
      ];
    }),
  );
}

/** The edited fields that someone else has changed too. Sets are sent as additions and removals, which cannot clash. */
const clashesOf = (entries: readonly Entry[], edits: Values, seen: Values, present: Values): Entry[] =>
  entries.filter(({ name, input }) => name in edits && input.kind !== 'records' && seen[name] !== present[name]);

/** Takes the names of referenced records from the list's row, which has them expanded. */
const withNames = (record: Values, row: Values = {}): Values =>
  Object.fromEntries(
    Object.entries(record).map(([name, value]) => [
      name,
      isObject(row[name]) && row[name].id === value ? row[name] : value,
    ]),
  );

function RecordForm({
  object,
  record,
  row,
  onClose,
  onDone,
}: Ending & { object: DataObject; record?: Values; row?: Values }) {
  const { call, can } = useSession();
  const may = (operation: 'create' | 'update' | 'delete'): boolean =>
    object.operations.includes(operation) && can(`${operation}_record`);
  const fields = object.fields.filter(({ type }) => type !== 'Id' && type !== 'Binary');
  const isEditable = ({ name, readOnly, writeOnly }: Field): boolean =>
    !readOnly && (!record || (may('update') && (writeOnly || name in record)));
  const entries = fields.filter(isEditable).map((field) => entryOf(field, record));
  const fixed = record ? fields.filter((field) => !isEditable(field) && !field.writeOnly) : [];
  const [inputStates, setInputStates] = useState(() => initialStates(entries));
  const [isDeleting, setIsDeleting] = useState(false);
  const task = useTask();
  const which = { objectName: object.name, recordId: record?.id };
  /** The values that the user has been shown. */
  const seen = useRef<Record<string, unknown>>({ ...record });
  const update = async (edits: Values): Promise<unknown> => {
    const present = await call<Values>('get_record', which);
    const clashes = clashesOf(entries, edits, seen.current, present);
    if (clashes.length === 0)
      return call('update_record', { ...which, data: { ...edits, $version: present.$version } });
    for (const { name } of clashes) seen.current[name] = present[name];
    const changes = clashes.map(
      ({ name, label }) => `${label} to ${present[name] === null ? 'nothing' : quote(present[name])}`,
    );
    throw new Error(
      `Someone else has changed ${changes.join(', and ')}. Save again to replace that with what you entered.`,
    );
  };
  const save = async (): Promise<void> => {
    const data = editsOf(entries, inputStates, !record);
    if (record && Object.keys(data).length === 0) return onClose();
    await (record ? update(data) : call('create_record', { ...which, data }));
    onDone(record ? `Saved ${object.label} #${record.id}.` : `Added the ${object.label}.`);
  };
  const remove = async (): Promise<void> => {
    if ((await call<Values>('get_record', which)).$version !== record?.$version)
      throw new Error('Someone else has changed this record. Open it again to see it, before you delete it.');
    await call('delete_record', { ...which, version: record?.$version });
    onDone(`Deleted ${object.label} #${record?.id}.`);
  };
  if (isDeleting)
    return (
      <>
        <p>Delete this record, and those that the model deletes with it? An admin can take that back in Activity.</p>
        <Confirm label="Delete record" action={remove} onCancel={() => setIsDeleting(false)} />
      </>
    );
  return (
    <Form onSubmit={() => task.run(save)}>
      {record && fixed.length > 0 && (
        <dl class="facts">
          {fixed.map((field) => (
            <div key={field.name}>
              <dt>{field.label}</dt>
              <dd>
                <Cell field={field} record={withNames(record, row)} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <Entries entries={entries} inputStates={inputStates} onChange={setInputStates} />
      <Failure error={task.error} />
      <div class="buttons">
        {record && may('delete') && (
          <button type="button" class="start" onClick={() => setIsDeleting(true)}>
            Delete…
          </button>
        )}
        <button type="button" onClick={onClose}>
          {!record || entries.length > 0 ? 'Cancel' : 'Close'}
        </button>
        {(!record || entries.length > 0) && (
          <button type="submit" class="primary" aria-disabled={task.isBusy}>
            Save
          </button>
        )}
      </div>
    </Form>
  );
}

/** Without a `row`, it makes a new record. */
export function RecordDialog({ object, row, ...ending }: Ending & { object: DataObject; row?: Values }) {
  const { call } = useSession();
  const loaded = useLoad(async () => {
    if (!row) return { object };
    // A specialization has fields of its own.
    const own =
      typeof row.$type === 'string' && object.specializations?.includes(row.$type)
        ? await describeObject(call, row.$type)
        : object;
    return { object: own, record: await call<Values>('get_record', { objectName: own.name, recordId: row.id }) };
  });
  return (
    <Dialog title={row ? `${object.label} #${row.id}` : `New ${object.label}`} onClose={ending.onClose}>
      <Loaded from={loaded}>{(found) => <RecordForm {...found} {...ending} row={row} />}</Loaded>
    </Dialog>
  );
}
