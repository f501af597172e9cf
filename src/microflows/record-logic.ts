import { groupBy } from '../common/collections.js';
import { present } from '../common/errors.js';
import type { Value } from '../common/scalar.js';
import type { AttributeMember } from '../mdl/model/domain.js';
import type { RecordKey, Records, RecordWrite } from '../records/index.js';
import { assertManagesUsers, loadByIds } from '../records/index.js';
import type { Run } from '../run/index.js';
import { farEnds, point } from './associations.js';
import { fromStored } from './expressions/values.js';
import { Interpreter } from './interpreter.js';
import { type LiveObject, whenLoaded } from './live-object.js';
import type { ObjectSpace } from './object-space.js';
import { storedValue } from './to-writes.js';

// The record tools' way into the model's event handlers and calculated attributes.

async function loadAll(space: ObjectSpace, records: readonly RecordKey[]): Promise<(LiveObject | undefined)[]> {
  const objects = new Map<string, LiveObject>();
  for (const [type, own] of groupBy(records, ({ type }) => type)) {
    const ids = own.map(({ id }) => id);
    for (const record of await loadByIds(space.session, type, ids)) objects.set(record.id, space.adopt(record));
  }
  return records.map(({ id }) => objects.get(id));
}

async function applyWrite(space: ObjectSpace, object: LiveObject, { values, links }: RecordWrite): Promise<void> {
  for (const [member, value] of values) {
    if (member.kind === 'attribute') space.set(object, member, fromStored(member.storedAs, value));
    else point(space, object, member, await space.load(member.target, value === null ? [] : [String(value)]));
  }
  for (const [member, { add, remove }] of links ?? []) {
    const leaving = new Set<string | undefined>(remove);
    const held = await whenLoaded(() => farEnds(space, object, { member, reversed: false }));
    point(space, object, member, [
      ...held.filter(({ id }) => !leaving.has(id)),
      ...(await space.load(member.target, add)),
    ]);
  }
}

export async function commit(run: Run, write: RecordWrite): Promise<void> {
  await assertManagesUsers(run.session, [write]);
  const { space, lifecycle } = new Interpreter(run);
  const object = write.isNew ? await lifecycle.create(write.type, write.id) : (await loadAll(space, [write]))[0];
  if (!object) throw lifecycle.refusal('create');
  await applyWrite(space, object, write);
  if ((await lifecycle.commit([object], true)).length === 0) throw lifecycle.refusal('commit');
  await lifecycle.finish();
}

export async function remove(run: Run, doomed: Records): Promise<void> {
  const { space, lifecycle } = new Interpreter(run);
  const objects = await loadAll(
    space,
    [...doomed].map(([id, type]) => ({ id, type })),
  );
  const existing = objects.filter((object) => object !== undefined);
  if (!(await lifecycle.delete(existing, { asCaller: true }))) throw lifecycle.refusal('delete');
  await lifecycle.finish();
}

export async function ask(run: Run, event: 'commit' | 'delete', write: RecordWrite): Promise<void> {
  const { space, lifecycle } = new Interpreter(run);
  const object = present((await loadAll(space, [write]))[0], 'the record');
  if (write.isNew) {
    // Its rows stay, so that the records that came back with it still point at it.
    object.state = 'autocommitted';
    space.uncommittedId = write.id;
  }
  await applyWrite(space, object, write);
  await lifecycle.requireApproval(event, object);
}

export async function calculate(
  run: Run,
  records: readonly RecordKey[],
  members: readonly AttributeMember[],
): Promise<Value[][]> {
  const interpreter = new Interpreter(run);
  const rows: Value[][] = [];
  for (const object of await loadAll(interpreter.space, records)) {
    const row: Value[] = [];
    for (const member of members) {
      row.push(object ? storedValue(interpreter.space, member, await interpreter.calculate(object, member)) : null);
    }
    rows.push(row);
  }
  return rows;
}
