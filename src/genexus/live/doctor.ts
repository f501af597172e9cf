import { existsSync } from 'node:fs';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { Settings } from '../settings.js';
import { Catalog } from './catalog.js';
import { measureOpening } from './clone.js';
import { connectionOf, type KbConnection, notConfigured, requireFolder } from './connection.js';
import { msbuildPath, requireTargets } from './msbuild.js';
import { failure } from './program.js';
import { grantProof, HOW_TO_PROVE, hasProof } from './proof.js';
import { readKbUser } from './revisions.js';

export interface KbCheck {
  readonly name: string;
  readonly status: 'ok' | 'warn' | 'fail';
  readonly detail: string;
}

/** Runs one check. If it is not set up, the status is `ifNotSetUp`. If it was tried and went wrong, it fails. */
async function check(
  name: string,
  ifNotSetUp: KbCheck['status'],
  work: () => string | Promise<string>,
): Promise<KbCheck> {
  try {
    return { name, status: 'ok', detail: await work() };
  } catch (error) {
    if (!(error instanceof ModelwrightError)) throw error;
    return {
      name,
      status: error.code === 'NOT_CONFIGURED' ? ifNotSetUp : 'fail',
      detail: [error.message, error.hint].join(' ').trim(),
    };
  }
}

async function checkUser(connection: KbConnection): Promise<string> {
  const { windowsUser, kbUserId } = await readKbUser(connection);
  if (kbUserId !== undefined) return `${windowsUser} is UserId ${kbUserId}.`;
  throw notConfigured(`The KB has no user ${windowsUser}.`, 'Open it once in GeneXus under this Windows account.');
}

function checkTools(connection: KbConnection): string {
  requireFolder(connection);
  requireTargets(connection.settings);
  if (!existsSync(msbuildPath(connection.settings)))
    throw notConfigured('MSBuild.exe was not found.', 'Give its full path in GX_MSBUILD.');
  return "The KB's folder, GeneXus's tasks and MSBuild are there.";
}

async function checkOpening(connection: KbConnection): Promise<string> {
  if (!hasProof(connection)) {
    const { clonePath } = connection.settings;
    if (!clonePath)
      throw notConfigured(
        'Live writes are off: it is not known yet whether opening this KB adds revisions.',
        HOW_TO_PROVE,
      );
    const added = await measureOpening(connection, clonePath);
    if (added > 0)
      throw failure(
        `Opening the clone added ${plural(added, 'revision')}. Live writes stay off.`,
        'Work with export files instead.',
      );
    await grantProof(connection);
  }
  return 'Opening a clone added no revision. Live writes are on.';
}

/** Checks the set-up of a live KB. It starts GeneXus only on a clone, and only if no safe opening is on record. */
export async function examineLiveKb(settings: Settings): Promise<KbCheck[]> {
  const database = await check('database', 'fail', async () => {
    const connection = connectionOf(settings);
    return `${connection.database} has ${plural((await Catalog.read(connection)).outline.objects.length, 'object')}.`;
  });
  if (database.status !== 'ok') return [database];
  const connection = connectionOf(settings);
  const checks = [
    database,
    await check('user', 'warn', () => checkUser(connection)),
    await check('genexus', 'warn', () => checkTools(connection)),
  ];
  return checks.at(-1)?.status === 'ok'
    ? [...checks, await check('opening', 'warn', () => checkOpening(connection))]
    : checks;
}
