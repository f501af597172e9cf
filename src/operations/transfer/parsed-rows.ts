import { cached } from '../../common/collections.js';
import { didYouMean } from '../../common/near-name.js';
import { InvalidValue, isBytes, type Value } from '../../common/scalar.js';
import { quote, sameName } from '../../common/text.js';
import { unmarkText } from '../../common/text-mark.js';
import { isComputed } from '../../core/index.js';
import {
  type AssociationMember,
  type AttributeMember,
  hasType,
  isCalculated,
  type Member,
} from '../../mdl/model/domain.js';
import { bareName, type Entity } from '../../mdl/model/elements.js';
import type { UniqueKey } from '../../mdl/model/unique-keys.js';
import type { Session } from '../../records/index.js';
import { emptyInput, type Input, readAttribute, TYPE_FIELD } from '../../records/index.js';
import { type CellReader, LONGEST_NUMBER_OR_DATE, tidyText } from './cells/cell-reader.js';
import { FaultyCell, SheetNumber } from './cells/sheet-cells.js';
import { emptyWordAdvice } from './cells/words.js';
import type { Column, Columns, Field, FieldColumn, Key } from './columns.js';
import type { Diagnostics, Fault, Place } from './diagnostics.js';
import { copyOfCell, type FileRow, type Table } from './files/table.js';
import { contentsNamedBy, type LargeFiles } from './large-files.js';

/** A cell that names other records. */
export interface ReferenceCell {
  readonly column: FieldColumn;
  readonly field: Field;
  readonly member: AssociationMember;
  readonly key: Key | undefined;
  readonly names: readonly string[];
  /** The row and the heading are as a dump writes them, so digits are tried as an id first. */
  readonly isDumped: boolean;
}

/** A row of the file, with its cells read as values. */
export interface ParsedRow {
  readonly source: FileRow;
  readonly line: number;
  readonly columns: readonly Column[];
  readonly type: Entity;
  /** The id that the file gives it. */
  readonly fileId: string | undefined;
  /** It has no references until those have been resolved. */
  readonly input: Input;
  readonly references: ReferenceCell[];
  readonly kept: Map<Member, Value> | undefined;
  /** The faults of the row as a whole. Those of its members are in `input`. */
  readonly faults: Fault[];
  /** Some cell says that its field is empty. */
  hasEmptied: boolean;
  /** The members whose cell has a word for no value. */
  worded?: Member[];
  /** The AutoNumber by which the row is matched. */
  number?: Value;
  id: string;
  isNew: boolean;
}

/** How a column is read in the rows of one type. */
interface ColumnPlan {
  readonly column: FieldColumn;
  readonly field: Field | undefined;
  readonly isComputed: boolean;
  /** The values of cells that have been read, for rows without an id and for rows with one. Absent if they seldom repeat. */
  remembered: readonly [Map<string, Value>, Map<string, Value>] | undefined;
}

/** A column with more different cells than this repeats too seldom to be worth a look-up. */
const MOST_REMEMBERED = 4000;

const isEmpty = (cell: unknown): boolean => cell === '' || cell === null || cell === undefined;
const quoteCell = (cell: unknown): string =>
  quote(cell instanceof SheetNumber || cell instanceof FaultyCell ? String(cell) : cell);
const isName = (cell: unknown): boolean =>
  typeof cell === 'string' || cell instanceof SheetNumber || Number.isSafeInteger(cell);

const mayBeEmptyText = (member: Member): boolean => hasType(member, 'String') || hasType(member, 'Binary');

function planFor(column: FieldColumn, type: Entity): ColumnPlan {
  const field = column.fields.get(type);
  const mayRepeat = field && !mayBeEmptyText(field.member) && !hasType(field.member, 'HashedString');
  const remembered = mayRepeat ? ([new Map(), new Map()] as const) : undefined;
  return { column, field, isComputed: field !== undefined && isComputed(field.member), remembered };
}

function parseList(cell: string): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    return undefined;
  }
}

/** Commas separate the names only if there is no other separator, because names may contain commas. */
function namesInSet(cell: unknown): unknown[] {
  const list = typeof cell === 'string' && cell.startsWith('[') ? parseList(cell) : cell;
  if (Array.isArray(list)) return list;
  if (typeof cell !== 'string') return [cell];
  return cell.split(/[;|\n]/.test(cell) ? /[;|\n]/ : ',').flatMap((name) => name.trim() || []);
}

export interface ParseSettings {
  readonly entity: Entity;
  readonly table: Table;
  readonly columns: Columns;
  readonly cellReader: CellReader;
  readonly largeFiles: LargeFiles | undefined;
  readonly keepsIds: boolean;
  readonly update: boolean | undefined;
  readonly matchKey: UniqueKey | undefined;
  readonly diagnostics: Diagnostics;
}

/** Reads rows without the database, so a block can be read again once more is known about the file. */
export class RowParser {
  readonly #session: Session;
  readonly #settings: ParseSettings;
  readonly #hasHeader: boolean;
  readonly #plans = new Map<Entity, Map<FieldColumn, ColumnPlan>>();
  /** Most rows are like the one before. */
  #last: { columns: readonly Column[]; type: Entity; plans: (ColumnPlan | undefined)[] } | undefined;

  constructor(session: Session, settings: ParseSettings) {
    this.#session = session;
    this.#settings = settings;
    this.#hasHeader = settings.table.header !== undefined;
  }

  placeOf({ line, columns }: ParsedRow, isIt: (column: Column) => boolean): Place {
    return { line, column: (this.#hasHeader && columns.findIndex(isIt) + 1) || undefined };
  }

  placeOfMember(row: ParsedRow, member: Member): Place {
    return this.placeOf(row, (one) => one.kind === 'field' && one.fields.get(row.type)?.member === member);
  }

  /** Call when cells may have come to mean something else. */
  forgetValues(): void {
    this.#plans.clear();
    this.#last = undefined;
  }

  /** The row changes that record. A word for no value then empties its field, where an empty cell leaves it. */
  makeUpdate(row: ParsedRow, id: string): void {
    Object.assign(row, { id, isNew: false });
    for (const member of row.worded ?? []) this.#empty(row, member);
  }

  read(source: FileRow): ParsedRow {
    const { entity, keepsIds, cellReader } = this.#settings;
    const columns = this.#settings.columns.of(source, this.#hasHeader);
    const faults: Fault[] = source.fault ? [{ line: source.line, message: source.fault }] : [];
    const input = emptyInput();
    let type = entity;
    let fileId: string | undefined;
    for (let at = 0; at < columns.length; at++) {
      const kind = columns[at]?.kind;
      const cell = source.cells[at];
      if (kind === 'field' || kind === 'skipped' || isEmpty(cell) || cellReader.meansEmpty(cell)) continue;
      if (kind === 'version') {
        input.version = cell instanceof SheetNumber ? cell.digits : cell;
        continue;
      }
      const found = kind === 'type' ? this.#typeNamed(String(cell).trim()) : undefined;
      const place = { line: source.line, column: this.#hasHeader ? at + 1 : undefined };
      if (kind === 'untitled')
        faults.push({
          ...place,
          message: `${quoteCell(cell)} stands in a column without a heading.`,
          hint: 'Give it one, or pass --skip "".',
        });
      else if (!isName(cell)) faults.push({ ...place, message: `The ${kind} must be text, not ${quoteCell(cell)}.` });
      else if (found instanceof InvalidValue) faults.push({ ...place, message: found.about(TYPE_FIELD) });
      else if (found) type = found;
      else fileId = String(cell).trim();
    }
    const kept = keepsIds && fileId !== undefined ? new Map<Member, Value>() : undefined;
    const row: ParsedRow = {
      source,
      line: source.line,
      columns,
      type,
      fileId,
      input,
      references: [],
      kept,
      faults,
      hasEmptied: false,
      id: '',
      isNew: true,
    };
    const plans = this.#plansFor(columns, type);
    for (let at = 0; at < plans.length && faults.length === 0; at++) {
      const plan = plans[at];
      if (plan) this.#readCell(row, plan, source.cells[at]);
    }
    return row;
  }

  #plansFor(columns: readonly Column[], type: Entity): (ColumnPlan | undefined)[] {
    if (this.#last?.columns === columns && this.#last.type === type) return this.#last.plans;
    const known = cached(this.#plans, type, () => new Map<FieldColumn, ColumnPlan>());
    const plans = columns.map((one) =>
      one.kind === 'field' ? cached(known, one, () => planFor(one, type)) : undefined,
    );
    this.#last = { columns, type, plans };
    return plans;
  }

  #typeNamed(name: string): Entity | InvalidValue {
    const { entity } = this.#settings;
    const types = [...new Set(this.#session.permissions.grants(entity).map(({ type }) => type))];
    const [type, other] = types.filter(({ name: { text } }) => sameName(text, name) || sameName(bareName(text), name));
    if (type && !other) return type;
    const suggestion = didYouMean(
      name,
      types.map((one) => one.name.text),
    );
    return new InvalidValue(
      `must be ${entity.name.text} or one of its specializations, not ${quote(name)}`,
      suggestion,
    );
  }

  #readCell(row: ParsedRow, plan: ColumnPlan, given: unknown): void {
    const { column, field } = plan;
    const isWord = this.#settings.cellReader.meansEmpty(given);
    const cell = !isWord ? given : this.#hasHeader ? '' : null;
    if (!field) {
      const message = `${row.type.name.text} has no field ${quote(column.heading)}.`;
      const hint = `A ${TYPE_FIELD} column names the specialization of each row.`;
      if (!isEmpty(cell)) row.faults.push({ ...this.placeOf(row, (one) => one === column), message, hint });
      return;
    }
    const { member, key } = field;
    const isMatchedNumber = plan.isComputed && this.#settings.matchKey?.members.includes(member);
    if (plan.isComputed && !isMatchedNumber && !(row.kept && (member.system || hasType(member, 'AutoNumber')))) {
      const isExpected = row.kept !== undefined || isEmpty(cell) || (row.fileId !== undefined && isCalculated(member));
      if (!isExpected)
        this.#settings.diagnostics.warn(member.id, {
          message: `${member.name} is filled in by the runtime, so its column was skipped.`,
        });
    } else if (cell === null || (cell === '' && (this.#hasHeader || !mayBeEmptyText(member)))) {
      this.#readEmpty(row, member);
      if (isWord) row.worded = [...(row.worded ?? []), member];
    } else if (cell instanceof FaultyCell) {
      row.input.faults.set(member, `${member.name} is ${quote(cell.shown)}, ${cell.cause}. ${cell.advice}`);
    } else if (member.kind === 'attribute') {
      const value = this.#rememberedValue(row, plan, member, cell);
      if (value instanceof InvalidValue) row.input.faults.set(member, value.about(member.name) + emptyWordAdvice(cell));
      else if (isMatchedNumber) row.number = value;
      else (plan.isComputed ? row.kept : row.input.values)?.set(member, value);
    } else {
      const text = typeof cell === 'string' ? this.#text(row, cell) : cell;
      const names = member.kind === 'set' ? namesInSet(text) : [text];
      const isDumped = row.kept !== undefined && column.heading === member.name;
      if (names.every(isName)) row.references.push({ column, field, member, key, names: names.map(String), isDumped });
      else
        row.input.faults.set(
          member,
          `${member.name} must name a record, by its id or a unique field, not ${quote(cell)}.`,
        );
    }
  }

  /** JSON's null, or an empty cell in a row with an id, empties the field. Any other empty cell leaves the default. */
  #readEmpty(row: ParsedRow, member: Member): void {
    const attribute = member.kind === 'attribute' ? member.definition : undefined;
    const { diagnostics, update, matchKey } = this.#settings;
    if (hasType(member, 'Boolean') && !update && !matchKey && /true/i.test(attribute?.defaultValue?.text ?? '')) {
      const message = `Where ${member.name} is empty, it got its default, which is true.`;
      diagnostics.warn(member.id, { line: row.line, message });
    }
    if (this.#hasHeader && (row.fileId === undefined || (attribute?.required && !update))) return;
    this.#empty(row, member);
  }

  #empty(row: ParsedRow, member: Member): void {
    if (hasType(member, 'Boolean') || hasType(member, 'AutoNumber') || hasType(member, 'HashedString')) return;
    row.hasEmptied = true;
    if (member.kind === 'set') row.input.sets.set(member, { replace: true, add: [], remove: [] });
    else (isComputed(member) ? row.kept : row.input.values)?.set(member, null);
  }

  #rememberedValue(row: ParsedRow, plan: ColumnPlan, member: AttributeMember, cell: unknown): Value | InvalidValue {
    const remembered = plan.remembered?.[row.fileId === undefined ? 0 : 1];
    if (!remembered || typeof cell !== 'string' || cell.length > LONGEST_NUMBER_OR_DATE)
      return this.#valueOf(row, member, cell);
    const known = remembered.get(cell);
    if (known !== undefined) return known;
    const copy = copyOfCell(cell);
    const value = this.#valueOf(row, member, copy);
    if (!(value instanceof InvalidValue)) remembered.set(copy, value);
    if (remembered.size >= MOST_REMEMBERED) plan.remembered = undefined;
    return value;
  }

  #valueOf(row: ParsedRow, member: AttributeMember, cell: unknown): Value | InvalidValue {
    if (cell instanceof SheetNumber) {
      const read = this.#settings.cellReader.readSheetNumber(member, cell, row.line);
      return read instanceof InvalidValue ? read : readAttribute(this.#session, member, read);
    }
    if (typeof cell !== 'string') return readAttribute(this.#session, member, cell);
    const named = member.storedAs === 'file' ? contentsNamedBy(cell, this.#settings.largeFiles) : undefined;
    if (named !== undefined) return named;
    const isText = member.storedAs === 'text' || isBytes(member.storedAs);
    const text = isText ? this.#text(row, cell) : unmarkText(cell);
    const normalized = this.#settings.cellReader.read(member, text, row.fileId !== undefined);
    return normalized instanceof InvalidValue ? normalized : readAttribute(this.#session, member, normalized);
  }

  /** A row with an id may come from a dump, so its text is not normalized. */
  #text({ fileId }: ParsedRow, cell: string): string {
    if (!this.#hasHeader) return cell;
    return fileId === undefined ? tidyText(unmarkText(cell)) : unmarkText(cell);
  }
}
