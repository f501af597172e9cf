import { groupBy } from '../../common/collections.js';
import type { Session } from '../../records/index.js';
import { Analysis, type AnalysisOptions, type HookFacts } from '../analysis/analysis.js';
import { allNodes, type Definition, type FlowNode } from '../definition.js';
import { ownName, pathOf } from '../project/files.js';
import type { Checked } from '../project/load.js';
import type { Project } from '../project/project.js';
import { isProjectBlock } from '../project/project-block.js';
import type { Shape } from '../shape.js';
import { member, toText } from '../values.js';
import { type Desk, type Sourcing, type Subject, subjectOf } from './desk.js';
import { nodeKey, readLearned } from './learned.js';
import { requireTree } from './report.js';

/** A checked flow with its learned shapes and hook results, for the tools that explain a flow. */
export interface Study extends Subject, Checked {
  readonly definition: Definition;
  readonly learned: ReadonlyMap<string, Shape>;
  readonly hooks: ReadonlyMap<FlowNode, HookFacts>;
  /** Infers shapes, using the learned shapes and the hook results. */
  analyse(options?: Partial<AnalysisOptions>): Analysis;
}

/** Asks the hooks of each project block about its nodes, in the sandbox. */
export async function askHooks(project: Project, definition: Definition): Promise<Map<FlowNode, HookFacts>> {
  const facts = new Map<FlowNode, HookFacts>();
  for (const [name, nodes] of groupBy(
    allNodes(definition).map(({ node }) => node),
    (node) => node.block,
  )) {
    const block = project.block(name);
    if (!block || !isProjectBlock(block)) continue;
    const file = toText(member(block.meta.hooks, 'file')).replace(/^.*\/|\.hooks\.js$/g, '');
    const own = ownName(block.document.name);
    const hooks = project.projects.around(block.document).own('hooks', file ? own.replace(/[^.]*$/, () => file) : own);
    if (!hooks) continue;
    const { runInSandbox } = await import('../sandbox/sandbox.js');
    const job = { file: pathOf(hooks), code: hooks.text, entry: 'hooks', argument: JSON.stringify(nodes) } as const;
    // Hooks only add labels and hints, so a failing hook must not stop the flow from being shown.
    const answers = await runInSandbox({ job, host: () => undefined, owner: job }).catch((error: Error) =>
      nodes.map(() => ({ displayName: `${name} (${error.message})`, writes: [] })),
    );
    nodes.forEach((node, index) => {
      const writes = member(member(answers, index), 'writes');
      facts.set(node, {
        displayName: toText(member(member(answers, index), 'displayName')),
        writes: Array.isArray(writes) ? writes.filter((one) => one) : [],
      });
    });
  }
  return facts;
}

export async function study(desk: Desk, session: Session, args: Sourcing): Promise<Study> {
  const subject = await subjectOf(desk, session, args);
  const checked = requireTree(subject.project.check(subject.name, subject.source));
  const { definition } = checked.program.source;
  const [learned, hooks] = [await readLearned(session.tx, subject.name), await askHooks(subject.project, definition)];
  const known = {
    domain: subject.project.domain,
    hooks,
    learned: (node: FlowNode) => learned.get(nodeKey(node) ?? ''),
  };
  return {
    ...subject,
    ...checked,
    definition,
    learned,
    hooks,
    analyse: (options) => new Analysis(checked.program, { ...known, ...options }),
  };
}

export const studying = <T>(desk: Desk, args: Sourcing, work: (found: Study) => T): Promise<T> =>
  desk.runtime.read(desk.caller, async (session) => work(await study(desk, session, args)));
