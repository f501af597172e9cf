import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { OBJECT_LIMITS } from '../../src/objects/limits.ts';
import { RUN_LIMITS } from '../../src/run/limits.ts';
import { OUTBOUND_LIMITS } from '../../src/run/outbound/limits.ts';
import { refusal } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';
import { newApp } from './support.js';

test('the guide gives the limits that the code uses', () => {
  const inUnits = ([name, limit]) => limit / (name.endsWith('Ms') ? 1000 : name.endsWith('Bytes') ? 2 ** 20 : 1);
  const limits = Object.entries({ ...RUN_LIMITS, ...OBJECT_LIMITS, ...OUTBOUND_LIMITS }).map(inUnits);
  const figures = [...readFileSync('docs/actions.md', 'utf8').matchAll(/\| ([\d,]+) \|$/gm)];
  expect(figures.map(([, figure]) => Number(figure.replaceAll(',', ''))).sort()).toEqual(limits.sort());
});

onEachEngine('the limit of time', (engine) => {
  test.each(['', '$Note = create T.Note commit;'])(
    'ends a run that begins with "%s", and frees the lock',
    async (first) => {
      const app = await newApp(
        engine,
        `create entity T.Note (N: Integer);
      create microflow T.Poll () begin ${first} while true begin retrieve $Notes from T.Note; end while; end;`,
      );
      const runtime = await openRuntime(app.target);
      const error = await refusal(runtime.run(localOwner(), { timeMs: 300 }, (run) => run.callAction('Poll', {})));
      const { id } = await app.create('Note');
      await runtime.close();
      expect([error.message, await app.column('Note', 'id')]).toEqual([
        expect.stringContaining('too many seconds'),
        [id],
      ]);
    },
  );
});
