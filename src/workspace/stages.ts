import { isDeepStrictEqual } from 'node:util';
import { type Connection, queryColumn } from '../storage/database.js';
import { sql } from '../storage/sql.js';
import { type Difference, differencesBetween } from './history.js';

// A change goes through stages. Each brings the documents and the tables to one state, and may then run a data step.
// Most changes have one stage and no step, and store nothing here.

/** What one call in the audit trail wrote. A revert reads the trail only if it has to take some of that back. */
export interface Writes {
  readonly call: string;
  readonly entries: number;
  /** By entity id: whether records were created or deleted, and the ids of the members that were updated. */
  readonly entities: Readonly<Record<string, { created?: true; deleted?: true; updated: string[] }>>;
}

export interface StoredStep {
  /** The statement, without its `;`. */
  readonly text: string;
  /** Set if the stage took the step back. */
  readonly isUndone?: boolean;
  /** Absent if no record changed. */
  readonly writes?: Writes;
  /** The ids of the entities and members that the step and its microflows name. */
  readonly uses?: readonly string[];
}

/** The change of another workspace that a stage replays. */
export interface StageOrigin {
  /** The stamp of that change, and then those of the promotions that have carried it to that workspace. */
  readonly stamps: readonly string[];
  /** The stamp of the change that it reverts. */
  readonly reverts?: string;
  /** For what both workspaces made under one name: the id that it has here, by the id that it has there. */
  readonly ids?: Readonly<Record<string, string>>;
}

export interface StageFacts {
  /** The numbers of the slots that it parked. */
  readonly parked: readonly number[];
  /** The empty values that a new `not null` filled with its default. */
  readonly filled?: Writes;
  readonly step?: StoredStep;
  readonly origin?: StageOrigin;
}

export interface Stage extends StageFacts {
  readonly differences: readonly Difference[];
}

export const idOfDifference = ({ before, after }: Difference): string => (before ?? after)?.id ?? '';

/** The differences that these make together, one after another. */
export function joinDifferences(differences: Iterable<Difference>): Difference[] {
  const joined = new Map<string, Difference>();
  for (const difference of differences) {
    const id = idOfDifference(difference);
    joined.set(id, { before: (joined.get(id) ?? difference).before, after: difference.after });
  }
  return [...joined.values()].filter(({ before, after }) => !isDeepStrictEqual(before, after));
}

export async function storeStages(tx: Connection, change: number, stages: readonly Stage[]): Promise<void> {
  if (!stages.some(({ step, filled, origin }) => step ?? filled ?? origin) && stages.length < 2) return;
  for (const [place, { differences, ...facts }] of stages.entries()) {
    await tx.execute(
      sql`INSERT INTO sys_stages (change_id, place, about) VALUES (${change}, ${place}, ${JSON.stringify(facts)})`,
    );
    // An only stage has the differences of its change.
    for (const difference of stages.length > 1 ? differences : []) {
      await tx.execute(sql`INSERT INTO sys_stage_documents (change_id, place, document_id, difference)
        VALUES (${change}, ${place}, ${idOfDifference(difference)}, ${JSON.stringify(difference)})`);
    }
  }
}

/** What is stored of the stages of the changes after `from`, up to and including `to`, in order. */
export async function listStages(
  tx: Connection,
  from: number,
  to: number,
): Promise<(StageFacts & { change: number })[]> {
  const rows = await tx.query(sql`SELECT change_id, about FROM sys_stages
    WHERE change_id > ${from} AND change_id <= ${to} ORDER BY change_id, place`);
  return rows.map(([change, about]) => ({ ...(JSON.parse(String(about)) as StageFacts), change: Number(change) }));
}

export async function readStages(tx: Connection, change: number): Promise<Stage[]> {
  const stored = (await listStages(tx, change - 1, change)).map(({ change: _, ...facts }) => facts);
  if (stored.length < 2)
    return [{ parked: [], ...stored[0], differences: await differencesBetween(tx, change - 1, change) }];
  const stages: Stage[] = [];
  for (const [place, facts] of stored.entries()) {
    const texts = await queryColumn(
      tx,
      sql`SELECT difference FROM sys_stage_documents WHERE change_id = ${change} AND place = ${place} ORDER BY document_id`,
    );
    const differences = texts.map((text) => JSON.parse(text) as Difference);
    stages.push({ ...facts, differences: differences.map(({ before, after }) => ({ before, after })) });
  }
  return stages;
}
