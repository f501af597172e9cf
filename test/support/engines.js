import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, inject } from 'vitest';

export const scratchFolder = () => mkdtempSync(join(inject('scratch'), 'case-'));

export const sqlite = { name: 'SQLite', newTarget: async () => join(scratchFolder(), 'test.db') };

/** A schema for each workspace, which is much quicker to make than a database. */
export const postgres = {
  name: 'PostgreSQL',
  async newTarget() {
    const schema = `test_${randomBytes(8).toString('hex')}`;
    const client = new pg.Client(inject('postgresUrl'));
    await client.connect();
    await client.query(`CREATE SCHEMA ${schema}`);
    await client.end();
    return `${inject('postgresUrl')}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;
  },
};

/** The same suite, once for each engine. */
export function onEachEngine(title, suite) {
  describe(`${title} on SQLite`, () => suite(sqlite));
  describe.skipIf(!inject('postgresUrl'))(`${title} on PostgreSQL`, () => suite(postgres));
}
