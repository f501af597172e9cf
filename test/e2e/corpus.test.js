import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { overStdio } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';
import { errorsOf } from '../support/mdl.js';

const corpus = inject('corpus');
const SAMPLES = {
  Integer: 7,
  Long: '7',
  Decimal: '7.25',
  Boolean: true,
  DateTime: '2026-01-31T10:00:00.000Z',
  String: 'x',
};

describe.skipIf(!corpus)('the corpus', () => {
  onEachEngine('the manufacturing application', (engine) => {
    test('applies unchanged, takes records in every entity, and is described faithfully', async () => {
      const folder = join(corpus, 'mendix/mdl/apps/mes');
      const written = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
      const declared = [...written.join('\n').matchAll(/^create persistent entity (\w+\.\w+)/gm)].map(
        ([, name]) => name,
      );
      expect([written.length, declared.length]).toEqual([8, 41]);
      const target = await engine.newTarget();
      expect((await json(target, 'apply', folder)).change).toBe(1);

      const owner = await overStdio(target);
      const ids = new Map();
      const fieldsOf = new Map();
      for (const objectName of declared) {
        const fields = (await owner.call('describe_object', { objectName })).fields.filter((field) => !field.readOnly);
        const samples = fields.map(({ name, type, values }) => [name, values?.at(-1).name ?? SAMPLES[type]]);
        const data = Object.fromEntries(samples.filter(([, value]) => value !== undefined));
        ids.set(objectName, (await owner.call('create_record', { objectName, data })).id);
        fieldsOf.set(objectName, fields);
        expect(await owner.call('query_records', { objectName, where: data })).toMatchObject({
          total: 1,
          records: [data],
        });
      }
      for (const [objectName, recordId] of ids) {
        for (const { name, type, target: far } of fieldsOf.get(objectName).filter((field) => ids.has(field.target))) {
          await owner.call('update_record', {
            objectName,
            recordId,
            data: { [name]: type === 'Reference' ? ids.get(far) : [ids.get(far)] },
          });
          const { records } = await owner.call('query_records', {
            objectName,
            where: { [`${name}.id`]: ids.get(far) },
            expand: [name],
          });
          expect([records[0][name]].flat()).toMatchObject([{ id: ids.get(far) }]);
        }
      }

      const modules = (await json(target, '-c', 'show modules')).map(({ Name }) => `describe module ${Name} with all;`);
      const describeAll = async (workspace) => (await modelwright(['-p', workspace, '-c', modules.join('')])).stdout;
      const file = join(scratchFolder(), 'described.mdl');
      writeFileSync(file, await describeAll(target));
      expect(await json(target, 'apply', file)).toMatchObject({ change: null, plan: [] });
      const rebuilt = await engine.newTarget();
      await json(rebuilt, 'apply', file);
      expect(await describeAll(rebuilt)).toBe(readFileSync(file, 'utf8'));
    });
  });

  test('no script crashes the parser, and every error has a place', () => {
    const files = readdirSync(join(corpus, 'mendix'), { recursive: true }).filter((name) => name.endsWith('.mdl'));
    expect(files.length).toBeGreaterThan(100);
    const errors = files.flatMap((name) => errorsOf(readFileSync(join(corpus, 'mendix', name), 'utf8')));
    expect(errors.filter((error) => !/^\d+:\d+ /.test(error))).toEqual([]);
  });
});
