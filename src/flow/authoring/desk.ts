import { listSome, quote, sameName } from '../../common/text.js';
import { authorOf, type Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { NativeBlock } from '../../run/index.js';
import type { Runtime } from '../../runtime/index.js';
import type { Document, DocumentKey } from '../../workspace/documents.js';
import { type Draft, listDrafts, readDraft } from '../../workspace/drafts.js';
import { revisionOf } from '../../workspace/revision.js';
import { FlowError, unknownName } from '../errors.js';
import { FLOW_LANGUAGE, keyOf, moduleOf, ownName, requireName } from '../project/files.js';
import type { Source } from '../project/load.js';
import { type Project, Projects } from '../project/project.js';
import { tidyText } from '../read-definition.js';

/** What every authoring operation needs: the workspace, the caller and the native blocks. */
export interface Desk {
  readonly runtime: Runtime;
  readonly caller: Caller;
  readonly signal?: AbortSignal;
  readonly natives: readonly NativeBlock[];
}

/** The arguments with which a tool call names a flow. */
export interface Naming {
  readonly project?: string;
  readonly name?: string;
  readonly qname?: string;
  /** False selects the saved flow even if there is a draft. */
  readonly draft?: boolean;
}

export interface Sourcing extends Naming {
  readonly code?: string;
  readonly flowSource?: string;
  readonly definition?: object;
}

/** A flow's name, with its saved document and the caller's draft, where these exist. */
export interface Flow {
  readonly key: DocumentKey;
  readonly project: Project;
  readonly saved?: Document;
  readonly draft?: Draft;
  /** The draft's text, or else the saved flow's. */
  readonly text?: string;
}

export const projectsOf = ({ natives }: Desk, { schema }: Session): Projects => Projects.of(schema, natives);

export function projectOf(desk: Desk, session: Session, module: string | undefined): Project {
  const projects = projectsOf(desk, session);
  return projects.project(projects.moduleName(module));
}

export const draftsOf = async ({ tx, caller }: Session): Promise<Draft[]> =>
  (await listDrafts(tx, authorOf(caller), FLOW_LANGUAGE)).filter(({ kind }) => kind === 'flow');

async function qualify(desk: Desk, session: Session, { project, name, qname }: Naming): Promise<string> {
  const projects = projectsOf(desk, session);
  const written = (qname ?? name)?.trim().replace(/^\./, '');
  if (!written) throw new FlowError('INVALID_ARGUMENT', 'Say which flow, as in qname: "Sales.ImportOrders".');
  if (written.includes('.')) return `${projects.moduleName(moduleOf(written))}.${ownName(written)}`;
  const known = project === undefined ? [...projects.named('flow', written), ...(await draftsOf(session))] : [];
  const matches = [...new Set(known.filter((one) => sameName(ownName(one.name), written)).map((one) => one.name))];
  if (matches.length > 1)
    throw new FlowError('INVALID_ARGUMENT', `${quote(written)} is ambiguous. Use one of ${listSome(matches)}.`);
  return matches[0] ?? `${projects.moduleName(project)}.${written}`;
}

/** Looks up a flow by name. The flow need not exist. */
export async function findFlow(desk: Desk, session: Session, naming: Naming): Promise<Flow> {
  const name = await qualify(desk, session, naming);
  requireName('flow', name);
  const asWritten = keyOf('flow', moduleOf(name), ownName(name));
  const saved = session.schema.documents.find(asWritten);
  const draft = naming.draft === false ? undefined : await readDraft(session.tx, authorOf(session.caller), asWritten);
  const key = { ...asWritten, name: (saved ?? draft ?? asWritten).name };
  return { key, project: projectsOf(desk, session).around(key), saved, draft, text: (draft ?? saved)?.text };
}

export async function requireFlow(desk: Desk, session: Session, naming: Naming): Promise<Flow & { text: string }> {
  const flow = await findFlow(desk, session, naming);
  if (flow.text !== undefined) return { ...flow, text: flow.text };
  const known = [...flow.project.projects.all('flow'), ...(await draftsOf(session))].map(({ name }) => name);
  const others = known.filter((name) => name !== flow.key.name);
  throw unknownName(
    'UNKNOWN_FLOW',
    naming.draft === false ? 'saved flow' : 'flow',
    flow.key.name,
    others,
    'flow-search finds flows, and flow-code-set writes one.',
  );
}

export function givenSource({ code, flowSource, definition }: Sourcing): Source | undefined {
  const text = code ?? flowSource;
  if ([code, flowSource, definition].filter((one) => one !== undefined).length > 1)
    throw new FlowError('INVALID_ARGUMENT', 'Give the source once: as code, as flowSource or as definition.');
  return text === undefined ? definition : tidyText(text);
}

/** What a tool works on: the source given in the call, or else the named flow. */
export interface Subject {
  readonly name: string;
  readonly project: Project;
  readonly source: Source;
  /** Absent if the source was given in the call. */
  readonly flow?: Flow;
}

export async function subjectOf(desk: Desk, session: Session, sourcing: Sourcing): Promise<Subject> {
  const source = givenSource(sourcing);
  if (source === undefined) {
    const flow = await requireFlow(desk, session, sourcing);
    return { name: flow.key.name, project: flow.project, source: flow.text, flow };
  }
  const { key, project } = await findFlow(desk, session, { ...sourcing, name: sourcing.name ?? 'Inline' });
  return { name: key.name, project, source };
}

/** Returns the fields that identify the flow in a reply. */
export function identify({ name, source, flow }: Subject): object {
  return {
    qname: name,
    ...(typeof source === 'string' && { revision: revisionOf(source) }),
    draft: flow?.draft !== undefined,
  };
}

/** Throws, with the current revision, if the text no longer has the revision that the caller expects. */
export function expectRevision(
  code: string,
  name: string,
  text: string | undefined,
  expected: string | undefined,
): void {
  const revision = text === undefined ? null : revisionOf(text);
  if (!expected || revision === expected.toLowerCase()) return;
  throw new FlowError(code, `${name} has changed since that revision. Nothing was written.`, {
    hint: revision
      ? `Its revision is now ${revision}. Read it again, then repeat the write.`
      : 'It does not exist now.',
    details: { revision },
  });
}
