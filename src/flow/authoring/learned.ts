import type { Connection } from '../../storage/database.js';
import { readNotes, writeNote } from '../../workspace/notes.js';
import type { FlowTreeNode } from '../definition.js';
import { readShape, type Shape } from '../shape.js';

/** The key of the flow's own result. All other keys are nodes. */
export const RESULT = 'result';

const prefixOf = (flow: string): string => `flow schema ${flow.toLowerCase()}/`;

export const nodeKey = ({ id, out }: FlowTreeNode): string | undefined => id ?? out;

/** Reads the shapes that earlier runs recorded, by node. They hold types, never values. */
export async function readLearned(tx: Connection, flow: string): Promise<Map<string, Shape>> {
  const notes = await readNotes(tx, prefixOf(flow));
  return new Map([...notes].map(([name, text]) => [name.slice(prefixOf(flow).length), readShape(JSON.parse(text))]));
}

export const writeLearned = (tx: Connection, flow: string, key: string, shape: Shape | null): Promise<void> =>
  writeNote(tx, prefixOf(flow) + key, shape && JSON.stringify(shape));
