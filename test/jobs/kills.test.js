import { expect, inject, test } from 'vitest';
import { runKills } from '../../bench/kill-run.js';
import { onEachEngine, sqlite } from '../support/engines.js';

// `npm run bench -- kills` is the same at full size.
onEachEngine('servers that are killed', (engine) => {
  test.skipIf(inject('isPooled'))('do each job and each step of a workflow once', { timeout: 180_000 }, async () => {
    const size = { replicas: engine === sqlite ? 1 : 2, jobs: 300, workflows: 4, rounds: 2, seed: 1 };
    expect(await runKills(await engine.newTarget(), size)).toMatchObject({ tasks: 4 });
  });
});
