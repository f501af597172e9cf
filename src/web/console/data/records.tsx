import { useState } from 'preact/hooks';
import { LIMITS } from '../../../common/limits.js';
import { useSession } from '../api.js';
import { Loaded, useDebounced, useLoad } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Empty, Search, Select } from '../ui/parts.js';
import { Cell, isNumeric, placesOf } from './cell.js';
import { type Filter, Filters, newFilter, testsOf } from './filters.js';
import { containing, type DataObject, describeObject, type Field, isComparable, type Values } from './objects.js';
import { RecordDialog } from './record.js';

interface Sort {
  readonly field: string;
  readonly order: 'asc' | 'desc';
}

function Column({ field, sort, onSort }: { field: Field; sort?: Sort; onSort(sort: Sort): void }) {
  const order = sort?.field === field.name ? sort.order : undefined;
  const turn = (): void => onSort({ field: field.name, order: order === 'asc' ? 'desc' : 'asc' });
  return (
    <th
      scope="col"
      class={isNumeric(field) ? 'number' : undefined}
      aria-sort={order && (order === 'asc' ? 'ascending' : 'descending')}
    >
      {isComparable(field) && field.type !== 'Reference' ? (
        <button type="button" onClick={turn}>
          {field.label}
        </button>
      ) : (
        field.label
      )}
    </th>
  );
}

function Grid({ object, readable }: { object: DataObject; readable: readonly string[] }) {
  const { call, can } = useSession();
  const [typed, setTyped] = useState('');
  const [filters, setFilters] = useState<readonly Filter[]>([]);
  const [sort, setSort] = useState<Sort>();
  const [open, setOpen] = useState<{ row?: Values }>();
  const [message, setMessage] = useState('');
  const columns = object.fields.filter(({ type, writeOnly }) => !writeOnly && type !== 'Binary');
  const tests = [containing(object, useDebounced(typed.trim())) ?? [], useDebounced(filters).flatMap(testsOf)].flat();
  const named = columns.filter(({ type, target = '' }) => type === 'Reference' && readable.includes(target));
  const query = {
    objectName: object.name,
    where: tests.length > 0 ? { $and: tests } : undefined,
    orderBy: sort && [sort],
    expand: named.slice(0, LIMITS.expandPaths).map(({ name }) => name),
  };
  const mayRead = object.operations.includes('read');
  const list = usePages<{ records: Values[]; total: number }>(
    async (page) => (mayRead ? call('query_records', { ...query, ...page }) : { records: [], total: 0 }),
    [query],
  );
  const addFilter = (name: string): void =>
    setFilters([...filters, ...columns.filter((one) => one.name === name).map(newFilter)]);
  const places = columns.map((field) => placesOf(field, list.value?.records ?? []));
  // The id is the button. A click elsewhere in the row does the same, unless it selects text.
  const row = (record: Values) => (
    <tr key={record.id} class="opens" onClick={() => String(getSelection()) || setOpen({ row: record })}>
      {columns.map((field, index) => (
        <td key={field.name} class={isNumeric(field) ? 'number' : undefined}>
          {field.type === 'Id' ? (
            <button type="button" class="link" onClick={() => setOpen({ row: record })}>
              #{String(record.id)}
            </button>
          ) : (
            <Cell field={field} record={record} places={places[index]} />
          )}
        </td>
      ))}
    </tr>
  );
  const emptiness = mayRead ? 'There are no records to show' : 'You may not read these records';
  return (
    <>
      <div class="toolbar">
        <h2>{object.name}</h2>
        <span class="muted summary" title={object.documentation}>
          {object.documentation}
        </span>
      </div>
      <div class="toolbar">
        <Search label="Search records" value={typed} onChange={setTyped} />
        <Select
          label="Add a filter"
          value=""
          options={[
            ['', 'Add a filter…'],
            ...columns.filter(isComparable).map(({ name, label }) => [name, label] as const),
          ]}
          onChange={addFilter}
        />
        <button type="button" onClick={list.reload}>
          Refresh
        </button>
        <span class="saved" role="status">
          {message}
        </span>
        {object.operations.includes('create') && can('create_record') && (
          <button type="button" class="primary end" onClick={() => setOpen({})}>
            New record
          </button>
        )}
      </div>
      <Filters filters={filters} onChange={setFilters} />
      <Loaded from={list}>
        {({ records }) =>
          records.length === 0 ? (
            <Empty title={tests.length > 0 ? 'No record matches' : emptiness} />
          ) : (
            <div class="table">
              <table>
                <thead>
                  <tr>
                    {columns.map((field) => (
                      <Column key={field.name} field={field} sort={sort} onSort={setSort} />
                    ))}
                  </tr>
                </thead>
                <tbody>{records.map(row)}</tbody>
              </table>
            </div>
          )
        }
      </Loaded>
      <Pager of={list} />
      {open && (
        <RecordDialog
          object={object}
          row={open.row}
          onClose={() => setOpen(undefined)}
          onDone={(done) => {
            setOpen(undefined);
            setMessage(done);
            list.reload();
          }}
        />
      )}
    </>
  );
}

/** `readable` are the objects whose records can be shown by name in place of their ids. */
export function Records({ name, readable }: { name: string; readable: readonly string[] }) {
  const { call } = useSession();
  const described = useLoad(() => describeObject(call, name));
  return <Loaded from={described}>{(object) => <Grid object={object} readable={readable} />}</Loaded>;
}
