import type { Document } from '../../workspace/documents.js';
import { revisionOf } from '../../workspace/revision.js';
import { checkDocument } from '../project/check-document.js';
import { type Kind, keyOf, pathOf, requireName } from '../project/files.js';
import type { Project } from '../project/project.js';
import { tidyText } from '../read-definition.js';
import { type Desk, projectOf } from './desk.js';
import { movedNote } from './drafts.js';
import { refuseErrors } from './report.js';

export interface Put {
  readonly kind: Kind;
  readonly own: string;
  readonly text: string;
}

export interface Placing {
  readonly project?: string;
  readonly dryRun?: boolean;
}

/** Picks the module to save a document in: the named one, or else the one that already has the document. */
export function homeOf(project: Project, { project: named }: Placing, kind: Kind, own: string): Project {
  const found = named === undefined ? project.visible(kind, own) : undefined;
  return found ? project.projects.around(found) : project;
}

/** Saves blocks and files at once, as one change, because they have no drafts. The reply describes the first one. */
export async function putDocuments(
  desk: Desk,
  placing: Placing,
  first: Pick<Put, 'kind' | 'own'>,
  make: (project: Project) => Put[],
) {
  let saved = { project: '', file: '' };
  let written: Omit<Document, 'id' | 'memberIds'> | undefined;
  const { change, warnings, documents, secrets } = await desk.runtime.edit(
    desk.caller,
    { dryRun: placing.dryRun },
    (session) => {
      const project = homeOf(projectOf(desk, session, placing.project), placing, first.kind, first.own);
      const puts = make(project).map(({ kind, own, text }) => {
        const key = project.own(kind, own) ?? keyOf(kind, project.module, own);
        requireName(kind, key.name);
        return { language: key.language, kind, name: key.name, text: tidyText(text) };
      });
      [written] = puts;
      if (written) saved = { project: project.module, file: pathOf(written) };
      // A new block that calls itself is still unknown here. The workspace checks it again after it is stored.
      const isOwnName = ({ code, block }: { code: string; block?: string }) =>
        code === 'UNKNOWN_BLOCK' && block === first.own;
      refuseErrors(
        puts.flatMap((put) => checkDocument(project, put)).filter((one) => !isOwnName(one)),
        'nothing was saved',
      );
      return puts.map((put) => ({ put }));
    },
  );
  const revision = revisionOf((written && documents.find(written)?.text) ?? '');
  return { ...saved, revision, written: !placing.dryRun, change, warnings, ...movedNote(secrets) };
}
