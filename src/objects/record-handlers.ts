import { groupBy } from '../common/collections.js';
import { assertDefined } from '../common/errors.js';
import type { Value } from '../common/scalar.js';
import type { AttributeMember } from '../mdl/model/domain.js';
import type { RecordKey, Records, RecordWrite } from '../records/index.js';
import { assertManagesUsers, withIds } from '../records/index.js';
import type { RecordHandlers, Run } from '../run/index.js';
import { linkedObjects, setTargets } from './associations.js';
import { type CallHandler, ObjectContext } from './context.js';
import { type LiveObject, whenLoaded } from './live-object.js';
import type { ObjectSpace } from './object-space.js';
import { storedValue } from './to-writes.js';
import { validateWriteEarly } from './validate-early.js';
import { fromStored } from './values.js';

async function loadAll(space: ObjectSpace, records: readonly RecordKey[]): Promise<(LiveObject | undefined)[]> {
  const objects = new Map<string | undefined, LiveObject>();
  for (const [type, own] of groupBy(records, ({ type }) => type)) {
    const ids = own.map(({ id }) => id);
    for (const object of await space.retrieve(type, withIds(space.session, ids))) objects.set(object.id, object);
  }
  return records.map(({ id }) => objects.get(id));
}

async function applyWrite(space: ObjectSpace, object: LiveObject, { values, links }: RecordWrite): Promise<void> {
  for (const [member, value] of values) {
    if (member.kind === 'attribute') space.set(object, member, fromStored(member.storedAs, value, member.wallClock));
    else setTargets(space, object, member, await space.load(member.target, value === null ? [] : [String(value)]));
  }
  for (const [member, { add, remove }] of links ?? []) {
    const leaving = new Set<string | undefined>(remove);
    const held = await whenLoaded(() => linkedObjects(space, object, { member, reversed: false }));
    setTargets(space, object, member, [
      ...held.filter(({ id }) => !leaving.has(id)),
      ...(await space.load(member.target, add)),
    ]);
  }
}

async function commit(context: ObjectContext, write: RecordWrite): Promise<void> {
  await assertManagesUsers(context.run.session, [write]);
  const { space, lifecycle } = context;
  await validateWriteEarly(space.session, write);
  const object = write.isNew ? await lifecycle.create(write.type, write.id) : (await loadAll(space, [write]))[0];
  if (!object) throw lifecycle.refusal('create');
  object.unfinished = write.unfinished;
  await applyWrite(space, object, write);
  if ((await lifecycle.commit([object], true)).length === 0) throw lifecycle.refusal('commit');
  await lifecycle.finish();
}

async function remove({ lifecycle }: ObjectContext, toDelete: Records): Promise<void> {
  if (!(await lifecycle.deleteRecords(toDelete))) throw lifecycle.refusal('delete');
  await lifecycle.finish();
}

async function ask(context: ObjectContext, event: 'commit' | 'delete', write: RecordWrite): Promise<void> {
  const { space, lifecycle } = context;
  const object = assertDefined((await loadAll(space, [write]))[0], 'the record');
  if (write.isNew) {
    // Its rows stay, so that the records that were restored with it still refer to it.
    object.state = 'autocommitted';
    space.uncommittedId = write.id;
  }
  await applyWrite(space, object, write);
  await lifecycle.requireApproval(event, object);
}

async function calculate(
  context: ObjectContext,
  records: readonly RecordKey[],
  members: readonly AttributeMember[],
): Promise<Value[][]> {
  const rows: Value[][] = [];
  for (const object of await loadAll(context.space, records)) {
    const row: Value[] = [];
    for (const member of members) {
      row.push(object ? storedValue(context.space, member, await context.attribute(object, member)) : null);
    }
    rows.push(row);
  }
  return rows;
}

/** Lets the record tools fire event handlers and calculate attributes. Each operation gets objects of its own. */
export function recordHandlers(callHandler: CallHandler): Omit<RecordHandlers<Run>, 'beforeDeleting' | 'checkTasks'> {
  const open = (run: Run): ObjectContext => new ObjectContext(run, callHandler);
  return {
    commit: (run, write) => commit(open(run), write),
    remove: (run, records) => remove(open(run), records),
    ask: (run, event, write) => ask(open(run), event, write),
    calculate: (run, records, members) => calculate(open(run), records, members),
  };
}
