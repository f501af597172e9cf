import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// A new workspace takes the machine's zone. Workers and the commands that tests start inherit this one.
process.env.TZ = 'UTC';

/** Tests run much code a few times each, so V8 would optimize and collect for little. Later Nodes lack the last flag. */
const V8_FLAGS = [
  '--min-semi-space-size=32',
  '--max-semi-space-size=32',
  '--no-flush-bytecode',
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=1000000'] : []),
];

const common = {
  execArgv: V8_FLAGS,
  // These only end a hang: no test measures time.
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 20_000 } },
  // Files share a worker's compiled modules, so a test must leave no global state behind.
  isolate: false,
  unstubEnvs: true,
  restoreMocks: true,
};

/** These run a second time: as two replicas, through PgBouncer, on a German database. */
const POOLED = [
  'test/storage/{contract,formats}.test.js',
  'test/jobs/worker.test.js',
  'test/workflows/tasks.test.js',
  'test/runtime/{access,associations,audit,copy,keys,queries,users,values,views}.test.js',
  'test/runtime/{constraints,sorting,time,time.property}.test.js',
  'test/actions/transactions.test.js',
  'test/changes/{conversions,migration}.test.js',
  'test/server/replicas.test.js',
  'test/files/http.test.js',
  'test/fairness/statements.test.js',
  'test/fairness/load.test.js',
];

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.js',
    // The extra one uses a core while a test waits for a time limit or a disk.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { ...common, name: 'direct', include: ['test/**/*.test.js'], provide: { isPooled: false } } },
      { test: { ...common, name: 'pooled', include: POOLED, provide: { isPooled: true } } },
    ],
  },
});
