import { createHash } from 'node:crypto';
import Big from 'big.js';
import { decrypt, encrypt } from '../../common/encryption.js';
import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { overLimit } from '../../common/limits.js';
import type { AttributeMember, Domain, Member } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { WallClockTime } from '../dates.js';
import { OBJECT_LIMITS } from '../limits.js';
import type { LiveObject, StorageKind } from '../live-object.js';
import type { MicroflowValue } from '../values.js';

// The JSON in which objects are kept between calls. It names the model's parts by id, so a rename does not affect it.

export const GRAPH_FORMAT = 1;

/** The objects that a later call asks for, by name. */
export type Roots = ReadonlyMap<string, LiveObject | readonly LiveObject[] | null>;

/** Exactly the value in memory, which may not be rounded or valid yet. */
export type SavedScalar =
  | null
  | string
  | number
  | boolean
  | { readonly long: string }
  | { readonly decimal: string }
  | { readonly date: number }
  | { readonly file: string }
  /** The id of an enumeration's value. */
  | { readonly option: string };

/** An association holds positions in `objects`, or the id of a record that was not loaded. */
export type SavedValue = SavedScalar | readonly number[];

/** By member id. */
export type SavedValues = Readonly<Record<string, SavedValue>>;

/** A member's id, and the position of the object that has the member. */
export type SavedLink = readonly [memberId: string, holder: number];

export interface SavedObject {
  readonly entity: string;
  readonly storage: StorageKind;
  /** Only for an object that has a row, whose other values are read again. */
  readonly id?: string;
  readonly version?: number;
  /** What a non-persistent object held at its last commit. A rollback goes back to it. */
  readonly committed?: SavedValues;
  /** All values of a new object, and the changed ones of any other. */
  readonly changes?: SavedValues;
  /** A changed record that the caller could not see, so its changes never depended on that right. */
  readonly wasHidden?: true;
  /** A record that was only stored along with another, so a rollback removes it. */
  readonly isAutocommitted?: true;
  /** The ids of the members of a new object that nothing has set. */
  readonly defaults?: readonly string[];
  /** The rest are the fields of `LiveObject` with these names. */
  readonly callerChanges?: readonly string[];
  readonly assignedHolders?: readonly SavedLink[];
  readonly linkedChanges?: readonly SavedLink[];
  readonly isCallerCreated?: true;
  readonly isCreationUndone?: true;
  readonly hasConflict?: true;
}

export interface SavedGraph {
  readonly format: number;
  readonly caller: string;
  /** The ids of the microflows that worked on the objects and that the caller had a grant for. */
  readonly microflows: readonly string[];
  /** By member id: its type when the values were saved. */
  readonly types: Readonly<Record<string, string>>;
  /** The secrets that occur in the values, which a later call must keep out of its messages too. */
  readonly secrets: readonly string[];
  readonly roots: readonly (readonly [name: string, positions: number | readonly number[] | null])[];
  readonly objects: readonly SavedObject[];
}

function enumerationOf(
  { model }: Domain,
  { definition: { type } }: AttributeMember,
): Element<'enumeration'> | undefined {
  return type.name === 'Enumeration' ? model.find('enumeration', type.enumeration.text) : undefined;
}

/** A string's length is left out, because a commit checks it. */
export function typeKey(domain: Domain, member: Member): string {
  if (member.kind !== 'attribute') return `${member.kind} ${member.target.id}`;
  const { calculated, type } = member.definition;
  return calculated ? 'calculated' : (enumerationOf(domain, member)?.id ?? type.name);
}

export function saveScalar(domain: Domain, member: AttributeMember, value: MicroflowValue): SavedScalar {
  const option = typeof value === 'string' && enumerationOf(domain, member)?.memberIds.get(value.toLowerCase());
  return option ? { option } : saveValue(value);
}

/** For a value that belongs to no attribute. An object or a list is saved as empty. */
export function saveValue(value: MicroflowValue): SavedScalar {
  if (typeof value === 'bigint') return { long: String(value) };
  if (value instanceof Big) return { decimal: value.toString() };
  if (value instanceof Date) return { date: value.getTime() };
  if (value instanceof FileReference) return { file: value.text };
  return typeof value === 'object' ? null : value;
}

export function restoreValue(saved: SavedValue, isWallClock: boolean): MicroflowValue {
  if (saved === null || typeof saved !== 'object') return saved;
  if ('long' in saved) return BigInt(saved.long);
  if ('decimal' in saved) return new Big(saved.decimal);
  if ('file' in saved) return new FileReference(saved.file);
  if ('date' in saved) return isWallClock ? new WallClockTime(saved.date) : new Date(saved.date);
  return null;
}

/** Returns undefined for an enumeration's value that is gone. */
export function restoreScalar(domain: Domain, member: AttributeMember, saved: SavedValue): MicroflowValue | undefined {
  if (saved === null || typeof saved !== 'object' || !('option' in saved))
    return restoreValue(saved, !!member.wallClock);
  const enumeration = enumerationOf(domain, member);
  if (!enumeration) return undefined;
  const names = enumeration.values.map(({ name }) => name.text);
  return names.find((name) => enumeration.memberIds.get(name.toLowerCase()) === saved.option);
}

export function requireGraphSize(bytes: number): void {
  if (bytes <= OBJECT_LIMITS.graphBytes) return;
  const limit = OBJECT_LIMITS.graphBytes / 2 ** 20;
  throw overLimit('Too many MiB of objects are kept for a later call', limit, 'Commit them, or keep fewer.');
}

const cipherKey = (key: string): Buffer => createHash('sha256').update(`object graph ${key}`).digest();

/** The whole graph is encrypted, because any text in it may be a password or a value that the caller may not read. */
export function writeGraph(graph: SavedGraph, key: string): string {
  const json = JSON.stringify(graph);
  requireGraphSize(Buffer.byteLength(json));
  return encrypt(cipherKey(key), json);
}

export function readGraph(text: string, key: string): SavedGraph {
  // Base64 takes four characters for three bytes, so no graph comes near this.
  requireGraphSize(text.length / 2);
  const json = decrypt(cipherKey(key), text);
  const graph = json === undefined ? undefined : (JSON.parse(json) as SavedGraph);
  if (graph?.format === GRAPH_FORMAT) return graph;
  const cause = graph ? 'were saved by another release' : 'are damaged, or were saved with another key';
  throw new ModelwrightError('INVALID_ARGUMENT', `The saved objects ${cause}.`);
}
