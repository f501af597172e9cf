import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { COMMAND_LINE } from '../../src/cli/repl/host.ts';
import { builtInModel, isUntouched } from '../../src/mdl/built-ins.ts';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';
import { overStdio } from '../support/clients.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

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

  const scripts = (folder) =>
    readdirSync(join(corpus, 'mendix', folder), { recursive: true })
      .filter((name) => name.endsWith('.mdl') && !name.includes('microflow-spec'))
      .map((name) => join(corpus, 'mendix', folder, name));
  const sound = () => [...scripts('mdl'), ...scripts('ledger/mdl')].filter((file) => !file.includes('must-fail'));

  test('every script passes check', async () => {
    expect(sound().length).toBeGreaterThan(120);
    const { status, stdout } = await modelwright(['check', ...sound(), '--format', 'json']);
    expect(JSON.parse(stdout).diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(status).toBe(0);
  });

  test('each script that must fail does so for the reason that it states', async () => {
    const reasons = {
      '607-': 'A list cannot be declared',
      '643-': 'gives the data source optionsSourceAssociationDataSource by name',
      '650-': 'placeholder {1} with no parameter',
      '672-': 'unknown button style fancy',
      controlbar: 'passes $currentObject from a control bar',
      dataview: 'cannot use a database data source',
      'declare-object': 'An object cannot be declared',
      'wf-freetext': 'not a valid enumeration value identifier',
      'wf-single': 'single outcome',
    };
    const { stdout } = await modelwright(['check', ...scripts('mdl/must-fail'), '--format', 'json']);
    const errors = JSON.parse(stdout).diagnostics.filter(({ severity }) => severity === 'error');
    // One more has a user task without a page, which only Mendix refuses.
    expect(new Set(errors.map(({ file }) => file)).size).toBe(9);
    for (const { file, message } of errors) {
      expect(message).toContain(Object.entries(reasons).find(([start]) => basename(file).startsWith(start))[1]);
    }
  });

  test('every element of every script is read back as the text that it was stored as', () => {
    let count = 0;
    for (const file of sound()) {
      const script = new Script([new Source(readFileSync(file, 'utf8'), { file })], COMMAND_LINE);
      const { model } = script.run(builtInModel(), { newId: randomUUID, namesMayBeElsewhere: true });
      for (const document of [...model.elements()].filter((one) => !isUntouched(one)).map(toDocument)) {
        expect(toDocument(fromDocument(document))).toEqual(document);
        count++;
      }
    }
    expect(count).toBeGreaterThan(1200);
  });
});
