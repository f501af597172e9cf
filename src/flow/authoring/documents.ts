import type { Document } from '../../workspace/documents.js';
import { revisionOf } from '../../workspace/revision.js';
import { checkFlowDocument } from '../project/check-document.js';
import { documentPath, flowDocumentKey, type Kind, requireDocumentName } from '../project/files.js';
import type { FlowProject } from '../project/project.js';
import { normalizeText } from '../read-definition.js';
import { type AuthoringContext, projectOf } from './context.js';
import { movedSecretsNote } from './drafts.js';
import { refuseErrors } from './report.js';

export interface DocumentToSave {
  readonly kind: Kind;
  readonly own: string;
  readonly text: string;
}

export interface ProjectArgs {
  readonly project?: string;
  readonly dryRun?: boolean;
}

/** Picks the module to save a document in: the named one, or else the one that already has the document. */
export function targetProject(
  project: FlowProject,
  { project: named }: ProjectArgs,
  kind: Kind,
  own: string,
): FlowProject {
  const found = named === undefined ? project.visible(kind, own) : undefined;
  return found ? project.projects.projectOf(found) : project;
}

/** Saves blocks and files at once, as one change, because they have no drafts. The reply describes the first one. */
export async function putDocuments(
  authoring: AuthoringContext,
  placing: ProjectArgs,
  first: Pick<DocumentToSave, 'kind' | 'own'>,
  make: (project: FlowProject) => DocumentToSave[],
) {
  let saved = { project: '', file: '' };
  let written: Omit<Document, 'id' | 'memberIds'> | undefined;
  const { change, warnings, documents, secrets } = await authoring.runtime.edit(
    authoring.caller,
    { dryRun: placing.dryRun },
    (session) => {
      const project = targetProject(projectOf(authoring, session, placing.project), placing, first.kind, first.own);
      const puts = make(project).map(({ kind, own, text }) => {
        const key = project.own(kind, own) ?? flowDocumentKey(kind, project.module, own);
        requireDocumentName(kind, key.name);
        return { language: key.language, kind, name: key.name, text: normalizeText(text) };
      });
      [written] = puts;
      if (written) saved = { project: project.module, file: documentPath(written) };
      // A new block that calls itself is still unknown here. The workspace checks it again after it is stored.
      const isOwnName = ({ code, block }: { code: string; block?: string }) =>
        code === 'UNKNOWN_BLOCK' && block === first.own;
      refuseErrors(
        puts.flatMap((put) => checkFlowDocument(project, put)).filter((one) => !isOwnName(one)),
        'nothing was saved',
      );
      return puts.map((put) => ({ put }));
    },
  );
  const revision = revisionOf((written && documents.find(written)?.text) ?? '');
  return { ...saved, revision, written: !placing.dryRun, change, warnings, ...movedSecretsNote(secrets) };
}
