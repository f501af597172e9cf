import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startPostgres } from './postgres-server.js';

export default async function setup(project) {
  const { MODELWRIGHT_CORPUS: corpus, MODELWRIGHT_NO_SKIPS: noSkips } = process.env;
  if (corpus && !existsSync(corpus)) throw new Error(`MODELWRIGHT_CORPUS names no folder: ${corpus}`);
  const postgres = await startPostgres();
  const skipped = [
    !postgres && 'Skipped the PostgreSQL half of the storage, runtime and end-to-end suites: initdb was not found.',
    !corpus && 'Skipped the corpus suite: MODELWRIGHT_CORPUS is not set.',
  ].filter(Boolean);
  if (noSkips && skipped.length > 0) {
    postgres?.stop();
    throw new Error(`MODELWRIGHT_NO_SKIPS forbids this:\n${skipped.join('\n')}`);
  }

  const scratch = mkdtempSync(join(tmpdir(), 'modelwright-test-'));
  project.provide('scratch', scratch);
  project.provide('postgresUrl', postgres?.url ?? null);
  project.provide('corpus', corpus ? resolve(corpus) : null);
  return () => {
    postgres?.stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    for (const line of skipped) console.log(line);
  };
}
