import { groupBy } from '../../common/collections.js';
import { isNumeric } from '../../common/scalar.js';
import type { Caller } from '../../core/index.js';
import { isVisible, Row } from '../../core/index.js';
import { isShownOnRequest } from '../../mdl/built-ins.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import { bareName } from '../../mdl/model/elements.js';
import { toJsonValue } from '../../mdl/model/wall-clock.js';
import type { Session } from '../../records/index.js';
import { findObject, ID_FIELD, requireRead, TYPE_FIELD, VERSION_FIELD } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { queryNumber } from '../../storage/database.js';
import { raw } from '../../storage/sql.js';
import type { BulkRunner } from './bulk-runner.js';
import { type Dumped, nameOfTarget, readPage } from './dump-page.js';
import type { FileFormat } from './files/table.js';
import { type DumpedColumn, type DumpedValue, rowWriter } from './files/write-rows.js';
import { contentsCell, type SaveFile } from './large-files.js';

export interface DumpRequest {
  readonly objectName: string;
  readonly format: FileFormat;
  readonly withVersions?: boolean;
  readonly saveFile?: SaveFile;
  /** Resolves when more may be written, and to false if the reader has gone. */
  write(chunk: string | Uint8Array, progress: { done: number; total: number }): Promise<boolean>;
}

export interface DumpReport {
  readonly object: string;
  readonly records: number;
  /** Hashed fields, which can never be read. */
  readonly leftOut: readonly string[];
}

/** The most rows of a page. A view is worked out anew for each page, so it has more. */
const [ROWS, ROWS_OF_VIEW] = [1000, 50_000];

function kindOf(members: readonly Member[]): DumpedColumn['kind'] {
  if (members.every((member) => member.kind === 'attribute' && isNumeric(member.storedAs))) return 'number';
  return members.every(({ storedAs }) => storedAs === 'instant') ? 'date' : 'text';
}

async function dumpIn(
  session: Session,
  inPart: InPart,
  { objectName, format, withVersions, saveFile, write }: DumpRequest,
): Promise<DumpReport> {
  const { schema, permissions, tx } = session;
  const entity = findObject(session, objectName);
  requireRead(session, entity);
  const family = schema.domain.family(entity);
  const members = [...new Set([entity, ...family].flatMap((type) => permissions.readable(type)))].sort(
    (a, b) => Number(isShownOnRequest(a)) - Number(isShownOnRequest(b)),
  );
  const headingOf = (member: Member): string =>
    [member, nameOfTarget(session, member) ?? []]
      .flat()
      .map(({ name }) => name)
      .join('.');
  // Two specializations may each have a member of one name.
  const shared = [...groupBy(members, (member) => headingOf(member).toLowerCase()).values()];
  const columns: DumpedColumn[] = [
    ...[ID_FIELD, ...(family.length > 1 ? [TYPE_FIELD] : [])].map((heading) => ({ heading, kind: 'text' as const })),
    ...shared.map((own) => ({
      heading: own.map(headingOf)[0] ?? '',
      kind: kindOf(own),
    })),
    ...(withVersions ? [{ heading: VERSION_FIELD, kind: 'number' as const }] : []),
  ];
  const all = new Row(session, entity);
  const total = await queryNumber(tx, all.select(raw('count(*)'), isVisible(session, all)));
  const writer =
    format === 'xlsx'
      ? (await import('./workbook/write-workbook.js')).workbookWriter(
          bareName(entity.name.text),
          columns,
          total,
          session.calendar,
        )
      : rowWriter(format, columns);
  const send = (text: string, done: number, isLast = false): Promise<boolean> =>
    write(writer.encode(text, isLast), { done, total });
  const lineOf = ({ id, type, version, values }: Dumped): string => {
    const cells: DumpedValue[] = family.length > 1 ? [id, type.name.text] : [id];
    for (const own of shared) {
      const member = own.find((one) => values.has(one));
      const value = member && values.get(member);
      cells.push(member && typeof value === 'string' ? toJsonValue(member, value) : value);
    }
    if (withVersions) cells.push(version);
    return writer.row(cells);
  };

  const contents = members.find(({ storedAs }) => storedAs === 'file');
  const most = entity.oql ? ROWS_OF_VIEW : ROWS;
  let [done, last]: [number, string | undefined] = [0, undefined];
  let isOpen = await send(writer.header, done);
  while (isOpen && done < total) {
    const records = await readPage(session, inPart, { entity, members, afterId: last, most });
    if (records.length === 0) break;
    last = records.at(-1)?.id;
    let text = '';
    for (const record of records) {
      const held = contents && record.values.get(contents);
      if (!contents || typeof held !== 'string') {
        text += lineOf(record);
        continue;
      }
      // Written at once, so that memory holds the contents of only one record.
      const values = new Map(record.values).set(contents, await contentsCell(session, held, saveFile, format));
      isOpen = await send(text + lineOf({ ...record, values }), done + 1);
      text = '';
      if (!isOpen) break;
    }
    done += records.length;
    isOpen &&= await send(text, done);
  }
  if (isOpen) await send('', done, true);
  const hashed = family.flatMap((type) =>
    schema.domain.members(type).filter((one) => hasType(one, 'HashedString') && permissions.knows(type, one)),
  );
  return { object: entity.name.text, records: done, leftOut: [...new Set(hashed.map(({ name }) => name))] };
}

/** Every record that the caller can read, in the order of their ids, as they are at one moment. */
export const dumpObject = (runtime: BulkRunner, caller: Caller, request: DumpRequest): Promise<DumpReport> =>
  runtime.readBulk(caller, (session, inPart) => dumpIn(session, inPart, request));
