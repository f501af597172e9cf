import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { describe, inject } from 'vitest';
import { atPort } from './pgbouncer.js';
import { administer } from './postgres-server.js';

export const scratchFolder = () => mkdtempSync(join(inject('scratch'), 'case-'));

export const sqlite = { name: 'SQLite', newTarget: async () => join(scratchFolder(), 'test.db') };

const serverUrl = () => inject(inject('isPooled') ? 'pooledUrl' : 'postgresUrl') ?? inject('postgresUrl');

export const inSchema = (url, schema) => `${url}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;

/** For a client other than the product's, whose `options` the pooler would refuse. */
export const pastPooler = (target) => atPort(target, new URL(inject('postgresUrl')).port);

/** A schema for each workspace, which is much quicker to make than a database. */
export const postgres = {
  name: 'PostgreSQL',
  get replicas() {
    return inject('isPooled') ? 2 : 1;
  },
  async newTarget() {
    const schema = `test_${randomBytes(8).toString('hex')}`;
    await administer(serverUrl(), `CREATE SCHEMA ${schema}`);
    return inSchema(serverUrl(), schema);
  },
};

/** The same suite, once for each engine. A file's second run is for the pooler alone. */
export function onEachEngine(title, suite) {
  if (inject('isPooled')) {
    describe.skipIf(!inject('pooledUrl'))(`${title} through PgBouncer`, () => suite(postgres));
    return;
  }
  describe(`${title} on SQLite`, () => suite(sqlite));
  describe.skipIf(!inject('postgresUrl'))(`${title} on PostgreSQL`, () => suite(postgres));
}
