import { readFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { pastPooler, sqlite } from '../support/engines.js';
import { administer } from '../support/postgres-server.js';

/** `later` is SQL that runs while the workspace still has that format. */
export async function restore(engine, format, later = '') {
  const target = await engine.newTarget();
  const dump = readFileSync(`test/storage/formats/${format}.${engine === sqlite ? 'sqlite' : 'postgres'}.sql`, 'utf8');
  if (engine === sqlite) {
    new Sqlite(target).exec(dump + later).close();
  } else {
    await administer(pastPooler(target), 'SET standard_conforming_strings = on', dump + later);
  }
  return target;
}
