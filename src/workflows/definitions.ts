// The WorkflowDefinition and WorkflowUserTaskDefinition records, which mirror the model.

import { assertDefined } from '../common/errors.js';
import type { Value } from '../common/scalar.js';
import type { Element } from '../mdl/model/elements.js';
import type { Model } from '../mdl/model/model.js';
import { bindWorkflow } from '../mdl/workflows/bind-workflow.js';
import { stepsOfWorkflow } from '../mdl/workflows/bound-steps.js';
import { insertRecord, type Session, updateRows } from '../records/index.js';
import { and, sql } from '../storage/sql.js';
import { entityOf, type Fields, memberOf, select } from './system-records.js';

type Kind = 'definition' | 'taskDefinition';
type Mirror = { id: string; fields: Fields };

const OF_WORKFLOW = 'WorkflowUserTaskDefinition_WorkflowDefinition';

function matching(session: Session, kind: Kind, wanted: Fields): Promise<Mirror[]> {
  const tests = Object.entries(wanted).map(([name, value]) => [memberOf(session.schema, kind, name), value] as const);
  const { param } = session.tx.dialect;
  return select(session, kind, {
    where: (row) => and(tests.map(([member, value]) => sql`${row.column(member)} = ${param(member.storedAs, value)}`)),
  });
}

export async function definitionOf(
  session: Session,
  workflow: Element<'workflow'>,
): Promise<{ id: string; isLocked: boolean }> {
  const [found] = await matching(session, 'definition', { Name: workflow.name.text, IsObsolete: false });
  const { id, fields } = assertDefined(found, `the definition of ${workflow.name.text}`);
  return { id, isLocked: fields.IsLocked === true };
}

export async function taskDefinitionOf(session: Session, definition: string, name: string): Promise<string | null> {
  return (await matching(session, 'taskDefinition', { [OF_WORKFLOW]: definition, Name: name }))[0]?.id ?? null;
}

/** It leaves no audit entry, because the model's history covers it. */
async function store(session: Session, kind: Kind, held: Mirror | undefined, fields: Fields): Promise<string> {
  const type = entityOf(session.schema, kind);
  const values = Object.entries(fields)
    .filter(([name, value]) => held?.fields[name] !== value)
    .map(([name, value]): [ReturnType<typeof memberOf>, Value] => [memberOf(session.schema, kind, name), value]);
  if (!held) return insertRecord(session, type, new Map(values));
  if (values.length > 0) await updateRows(session, { type, id: held.id }, values);
  return held.id;
}

export async function mirrorDefinitions(session: Session, previous: Model): Promise<void> {
  const { domain } = session.schema;
  if (!domain.isStored(entityOf(session.schema, 'definition'))) return;
  const definitions = new Set(await select(session, 'definition', {}));
  const tasks = new Set(await select(session, 'taskDefinition', {}));
  const take = (from: Set<Mirror>, wanted: Fields): Mirror | undefined => {
    const found = [...from].find(({ fields }) => Object.entries(wanted).every(([key, value]) => fields[key] === value));
    if (found) from.delete(found);
    return found;
  };
  // All take their own record first, because one may have got the former name of another.
  const workflows = domain.model.all('workflow').map((element) => ({
    element,
    own: take(definitions, { Name: previous.byId(element.id)?.name.text ?? null, IsObsolete: false }),
  }));
  for (const { element, own } of workflows) {
    const [workflow, Name] = [bindWorkflow(domain, element), element.name.text];
    const held = own ?? take(definitions, { Name });
    const fields = { Name, Title: workflow.title.text, IsObsolete: false, IsLocked: held?.fields.IsLocked === true };
    const id = await store(session, 'definition', held, fields);
    for (const step of stepsOfWorkflow(workflow)) {
      if (step.kind !== 'user-task') continue;
      const key = { Name: step.name, [OF_WORKFLOW]: id };
      await store(session, 'taskDefinition', take(tasks, key), { ...key, IsObsolete: false });
    }
  }
  for (const held of definitions) await store(session, 'definition', held, { IsObsolete: true });
  for (const held of tasks) await store(session, 'taskDefinition', held, { IsObsolete: true });
}
