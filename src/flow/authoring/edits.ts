import type { Session } from '../../records/index.js';
import { unifiedDiff } from '../../workspace/diff.js';
import type { Definition } from '../definition.js';
import { mutate } from '../edit/mutations.js';
import { type Checked, load } from '../project/load.js';
import { editScript } from '../script/print-script.js';
import type { Script } from '../script/script.js';
import { type Desk, expectRevision, type Naming, requireFlow, type Sourcing, type Subject, subjectOf } from './desk.js';
import { asScript, type Writing, writeDraft } from './drafts.js';
import { dataFlowOf, outline } from './outline.js';
import { reportOf, requireTree } from './report.js';
import { formsOf } from './views.js';

interface Mutating {
  readonly mutation?: object;
  readonly mutations?: readonly object[];
}

type Change = (definition: Definition, subject: Subject) => void;

function changed(subject: Subject, change: Change): string {
  const { project, name, source } = subject;
  requireTree(project.check(name, source));
  const script = load(project, name, asScript(project, name, source)).script as Script;
  return editScript(
    script,
    (block) => project.block(block),
    (definition) => change(definition, subject),
  );
}

const byMutations =
  ({ mutation, mutations = [] }: Mutating): Change =>
  (definition, { project }) =>
    mutate(definition, mutation ? [mutation, ...mutations] : mutations, (block) => project.block(block));

function viewOf(subject: Subject, text: string, { program, analysis, linesOf }: Checked): object {
  if (!program || !analysis) return { code: text };
  const { definition } = program.source;
  const { reads, writes } = dataFlowOf(definition, analysis);
  const { definition: _, ...forms } = formsOf({ ...subject, source: text }) as { definition: unknown };
  return { ...forms, children: outline(definition, { linesOf }), analysis: { reads, writes } };
}

/** Edits the tree of a flow's draft, starting a draft if there is none. Unchanged nodes keep their text. */
export async function editDraft(desk: Desk, session: Session, args: Naming & Writing, change: Change) {
  const flow = await requireFlow(desk, session, args);
  expectRevision('FLOW_CODE_REVISION_MISMATCH', flow.key.name, flow.text, args.revision);
  const subject = { name: flow.key.name, project: flow.project, source: flow.text, flow };
  const { reply, checked, text } = await writeDraft(session, flow, changed(subject, change), args);
  return { reply, view: { diff: unifiedDiff(flow.text, text), ...viewOf(subject, text, checked) } };
}

export const edit = (desk: Desk, args: Naming & Writing & Mutating) =>
  desk.runtime.write(desk.caller, async (session) => {
    const { reply, view } = await editDraft(desk, session, args, byMutations(args));
    return { ...reply, ...view };
  });

/** Like `edit`, but stores nothing. */
export const apply = (desk: Desk, args: Sourcing & Writing & Mutating) =>
  desk.runtime.read(desk.caller, async (session) => {
    const subject = await subjectOf(desk, session, args);
    if (subject.flow) expectRevision('FLOW_CODE_REVISION_MISMATCH', subject.name, subject.flow.text, args.revision);
    const text = changed(subject, byMutations(args));
    const checked = subject.project.check(subject.name, text);
    return {
      ...reportOf(checked.diagnostics),
      written: false,
      ...formsOf({ ...subject, source: text }),
      ...viewOf(subject, text, checked),
    };
  });
