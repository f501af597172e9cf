import { createHash } from 'node:crypto';
import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { configFile, writeJson } from '../settings.js';
import type { KbConnection } from './connection.js';
import { targetsPath } from './msbuild.js';

// A "proof" is the record that opening a clone of this KB with this GeneXus added no revision. Upgrading GeneXus
// invalidates it.

function proofFile({ settings, server, database }: KbConnection): string {
  const targets = targetsPath(settings);
  const builds = [targets, join(dirname(targets), 'genexus.msbuild.tasks.dll')].map(
    (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs,
  );
  const subject = JSON.stringify([server.toLowerCase(), database.toLowerCase(), targets, builds]);
  return join(
    dirname(configFile()),
    `genexus-proof-${createHash('sha256').update(subject).digest('hex').slice(0, 16)}.json`,
  );
}

export const HOW_TO_PROVE = 'Run "modelwright genexus clone FOLDER", and then gx_doctor.';

export const hasProof = (connection: KbConnection): boolean => existsSync(proofFile(connection));

export const grantProof = (connection: KbConnection): Promise<void> =>
  writeJson(proofFile(connection), { database: connection.database, measuredAt: new Date().toISOString() });

export const revokeProof = (connection: KbConnection): void => rmSync(proofFile(connection), { force: true });

export function requireProof(connection: KbConnection): void {
  if (hasProof(connection)) return;
  throw new ModelwrightError(
    'FORBIDDEN',
    'GeneXus is not started on this KB until gx_doctor has measured, on a clone, that opening it adds no revision.',
    { hint: HOW_TO_PROVE },
  );
}
