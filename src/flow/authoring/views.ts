import { SCOPES } from '../definition.js';
import { nodeAt } from '../edit/targets.js';
import { pathOf } from '../project/files.js';
import { load } from '../project/load.js';
import { definitionOf } from '../script/read-script.js';
import { pathsIn, UNKNOWN } from '../shape.js';
import { printYaml } from '../yaml.js';
import { type Desk, identify, projectOf, type Sourcing, type Subject, subjectOf } from './desk.js';
import { asScript } from './drafts.js';
import { dataFlowOf, type Outlining, outline } from './outline.js';
import { type Reporting, reportOf } from './report.js';
import { studying } from './study.js';

/** The same flow as FlowScript, as a tree and as YAML. */
export function formsOf({ project, name, source }: Subject): object {
  const { script, program } = load(project, name, source);
  const definition = script ? definitionOf(script) : program.source.definition;
  return { code: asScript(project, name, source), definition, source: printYaml(definition) };
}

export const compilerView = (desk: Desk, args: Sourcing & Reporting) =>
  desk.runtime.read(desk.caller, async (session) => {
    const subject = await subjectOf(desk, session, args);
    const { diagnostics, program, analysis } = subject.project.check(subject.name, subject.source);
    const { reads, writes } =
      program && analysis ? dataFlowOf(program.source.definition, analysis) : { reads: [], writes: [] };
    const forms =
      program && !diagnostics.some(({ code }) => code === 'INVALID_EXPRESSION' && typeof subject.source !== 'string')
        ? formsOf(subject)
        : { code: subject.source };
    return {
      ...reportOf(diagnostics, args),
      ...identify(subject),
      file: pathOf({ kind: 'flow', name: subject.name }),
      ...forms,
      analysis: { reads, writes },
    };
  });

export const analyze = (desk: Desk, args: Sourcing) =>
  studying(desk, args, (found) => ({
    ...reportOf(found.diagnostics),
    ...identify(found),
    ...dataFlowOf(found.definition, found.analyse()),
  }));

/** Returns a flow's outline or, with `target: "engine"`, the module's documents by kind. */
export function tree(
  desk: Desk,
  args: Sourcing & Pick<Outlining, 'maxDepth' | 'detail'> & { target?: string },
): Promise<object> {
  if (args.target !== 'engine')
    return studying(desk, args, (found) => ({
      ...identify(found),
      children: outline(found.definition, { ...args, hooks: found.hooks, linesOf: found.linesOf }),
    }));
  return desk.runtime.read(desk.caller, (session) => {
    const { projects, module } = projectOf(desk, session, args.project);
    const documents = projects.all().filter(({ name }) => name.startsWith(`${module}.`));
    return {
      project: module,
      children: documents.map((one) => ({
        name: one.name,
        kind: one.kind,
        type: one.kind,
        path: pathOf(one),
        childCount: 0,
      })),
    };
  });
}

interface Context extends Sourcing {
  readonly node?: string;
  readonly path?: string;
  readonly property?: string;
  readonly include?: readonly string[];
  readonly detail?: string;
}

/** Lists the paths that can be read just before a node, or at the end if no node is given. */
export const context = (desk: Desk, args: Context) =>
  studying(desk, args, (found) => {
    const placed =
      (args.node ?? args.path) === undefined ? undefined : nodeAt(found.definition, { id: args.node, path: args.path });
    const target = { node: placed?.node, key: args.property };
    const [{ seen }, fixed] = [found.analyse({ target }), found.analyse({ target, learned: undefined }).seen];
    const scopes = (args.include ?? SCOPES).map((root) => {
      const known = new Map(pathsIn(fixed[root] ?? UNKNOWN, root).map(({ path, type }) => [path, type]));
      const paths = pathsIn(seen[root] ?? UNKNOWN, root).map(({ path, type }) => ({
        path,
        type,
        confidence: type === 'unknown' ? 'unknown' : known.get(path) === type ? 'static' : 'learned',
      }));
      return [root, args.detail === 'compact' || args.detail === 'summary' ? paths.map(({ path }) => path) : paths];
    });
    return {
      ...identify(found),
      target: {
        nodeId: placed?.node.id,
        nodePointer: placed?.pointer,
        block: placed?.node.block,
        property: args.property,
      },
      scopes: Object.fromEntries(scopes),
    };
  });
