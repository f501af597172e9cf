import { chunks } from '../../common/collections.js';
import { GUEST, insertRows } from '../../core/index.js';
import { hashOf } from '../../identity/index.js';
import { hasType, type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import { entriesOfRecords, readPruning, type Session } from '../../records/index.js';
import { raw, sql } from '../../storage/sql.js';
import { long } from '../accounts.js';

// The audit trail tells who wrote an address. What it told before a pruning or a purge is kept in notes.

const NOTE_PREFIX = 'address-writer:';
const NOTE_COLUMNS = ['name', 'text'].map((name) => ({ name: raw(name), type: 'text' as const }));
const ADDRESSES_AT_ONCE = 1000;

export const OWNER = 'owner';
export const UNKNOWN = 'unknown';

/** An e-mail address in a user's record. */
export interface Address {
  readonly userId: string;
  readonly value: string;
}

/** A user's `Name`, and the `Email` of each entity of users. */
export function addressMembers({ schema }: Session): Member[] {
  const { domain } = schema;
  const emails = domain
    .family(domain.builtIn(USER_ENTITY))
    .flatMap((type) => schema.columnMembers(type))
    .filter((member) => member.name.toLowerCase() === 'email' && hasType(member, 'String'));
  return [schema.userMember('Name'), ...new Set(emails)];
}

const noteName = (member: Member, { userId, value }: Address): string =>
  NOTE_PREFIX + hashOf(JSON.stringify([member.id, userId, value]));

/** Who last wrote each address: a user's id, `OWNER` or `UNKNOWN`. */
export async function writersOf(session: Session, member: Member, addresses: readonly Address[]): Promise<string[]> {
  const { tx } = session;
  const values = new Map(addresses.map(({ userId, value }) => [userId, value]));
  // The rows of pruned entries may still be there, but no longer name their writers.
  const isKept = sql`a.id + 0 >= ${long(session, (await readPruning(tx))?.firstId ?? 0)}`;
  const audited = new Map<string, string>();
  for await (const entries of entriesOfRecords(session, [...values.keys()], isKept)) {
    for (const { recordId, after, restores, author, userId, client, tool } of entries) {
      // A restore only brings back what someone else wrote.
      if (audited.has(recordId) || restores || after?.[member.id] !== values.get(recordId)) continue;
      // A microflow that runs another as some user writes what its own caller gave it.
      // So may a job of the system, such as a schedule or a workflow's step, with what anyone has stored.
      const isUnknown =
        client?.startsWith('run by ') || (userId === undefined && (author === GUEST.name || tool === 'job'));
      audited.set(recordId, isUnknown ? UNKNOWN : (userId ?? OWNER));
    }
    if (audited.size === values.size) break;
  }
  const names = addresses.map((address) => noteName(member, address));
  const notes = await tx.query(
    sql`SELECT name, text FROM sys_notes WHERE ${tx.dialect.isIn(raw('name'), 'text', names)}`,
  );
  const noted = new Map(notes.map(([name, writer]) => [name, String(writer)]));
  return addresses.map(({ userId }, index) => audited.get(userId) ?? noted.get(names[index]) ?? UNKNOWN);
}

/** Call it before entries of the audit trail, or their values, are erased. */
export async function keepAddressWriters(session: Session): Promise<void> {
  const { tx, schema } = session;
  const notes: string[][] = [];
  for (const member of addressMembers(session)) {
    const column = schema.column(member);
    const rows = await tx.query(
      sql`SELECT id, ${column} FROM ${schema.table(member.declaredIn)} WHERE ${column} LIKE '%@%'`,
    );
    for (const some of chunks(rows, ADDRESSES_AT_ONCE)) {
      const addresses = some.map(([id, value]) => ({ userId: String(id), value: String(value) }));
      const writers = await writersOf(session, member, addresses);
      notes.push(...addresses.map((address, index) => [noteName(member, address), writers[index] ?? UNKNOWN]));
    }
  }
  await tx.execute(sql`DELETE FROM sys_notes WHERE name LIKE ${`${NOTE_PREFIX}%`}`);
  await insertRows(tx, raw('sys_notes'), NOTE_COLUMNS, notes);
}
