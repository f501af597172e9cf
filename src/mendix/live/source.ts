import { ModelwrightError } from '../../common/errors.js';
import type { ProjectSource } from '../origin.js';
import type { MendixProject } from '../project.js';
import type { ProjectFile } from '../project-file.js';
import type { StudioTarget } from '../studio/connection.js';
import { withDocumentLocks } from '../studio/document-locks.js';
import { Journal } from '../studio/journal.js';
import { serverKey } from '../studio/state-folder.js';
import { Studio } from '../studio/studio.js';
import { applyLive } from './apply.js';
import { type LiveProject, readLive } from './live-project.js';
import { type ReadScope, scopeOf, WHOLE_PROJECT } from './script-scope.js';

/** Without a file, reading the whole project takes calls for every document, so the result is cached for this long. */
const WHOLE_READING_MS = 30_000;

/** A running Studio Pro, and the file of its project if that is known. */
export function studioSource(target: StudioTarget, file: ProjectFile | undefined): ProjectSource {
  const openJournal = (): Journal => new Journal([serverKey(target), ...(file ? [file.realPath] : [])]);
  let whole: { project: MendixProject; disk: MendixProject | undefined; since: number; content: string } | undefined;
  return {
    name: "Studio Pro's project",
    async read(script) {
      const [disk, since, { entries }] = [file?.read(), Date.now(), openJournal()];
      const read = (scope: ReadScope): Promise<LiveProject> =>
        Studio.during(target, (studio) => readLive(studio, disk, entries, scope));
      if (script) return read(scopeOf(script));
      const kept = whole;
      const isRecent = kept && since < kept.since + WHOLE_READING_MS && entries.every(({ time }) => time < kept.since);
      if (isRecent && !disk) return kept.project;
      const project = await read(WHOLE_PROJECT);
      const content = JSON.stringify([project.modules, project.units.length, [...project.fresh]]);
      const isUnchanged = kept !== undefined && kept.disk === disk && kept.content === content;
      whole = { project: isUnchanged ? kept.project : project, disk, since, content };
      return whole.project;
    },
    async write(script, options) {
      const { dryRun, baseChange } = options;
      if (baseChange !== undefined)
        throw new ModelwrightError(
          'INVALID_ARGUMENT',
          'Studio Pro keeps no numbered changes, so there is no baseChange.',
        );
      const scope = scopeOf(script);
      return Studio.during(target, (studio) =>
        withDocumentLocks(target, dryRun ? [] : scope.documents, async () => {
          const [disk, journal] = [file?.read(), openJournal()];
          return applyLive(studio, script, await readLive(studio, disk, journal.entries, scope), journal, options);
        }),
      );
    },
  };
}
