// The record tools over HTTP, beside a floor written by hand and, if PEER_NODE names a Node 22, beside ObjectStack.
// With the argument `quick` it leaves out all but Modelwright and the floor, on SQLite and at one size.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { administer, startPostgres } from '../test/support/postgres-server.js';
import { measureInTurns, median, repeat, resultOf, round, toolCall } from './harness.js';
import { makeOrders, workloads } from './orders.js';
import { installPeer, preparePeer } from './peer/objectstack.js';
import { childrenCpuMs } from './process-tree.js';
import { prepareFloor, prepareOurs } from './subjects.js';

const isQuick = process.argv.includes('quick');
const {
  PEER_NODE,
  PEER_FOLDER = join(tmpdir(), 'modelwright-peer'),
  ORDERS = isQuick ? '100000' : '10000,100000',
  /** The newest that ObjectStack speaks. */
  REVISION = '2025-11-25',
  SOAK = '0',
} = process.env;
const CALLS = ['get', 'query', 'create'];
const STARTS = 3;

/** Makes the nth call of the workload, and checks its reply. Several servers take turns. */
function callOf(servers, { key }, { tool, argumentsFor, check }) {
  return async (n) => {
    const reply = await servers[n % servers.length].post(toolCall(REVISION, key, tool, argumentsFor(n)));
    check(resultOf(reply), n);
  };
}

async function cpuMsOf(servers) {
  const usages = await Promise.all(servers.map((server) => server.usage()));
  return usages.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
}

async function withServers(subjects, work) {
  const servers = [];
  try {
    for (const { start } of subjects) servers.push(await start());
    return await work(servers);
  } finally {
    await Promise.all(servers.map(({ stop }) => stop()));
  }
}

const figure = (rounds, name) => median(rounds.map((one) => one[name]));
/** Round by round, because the machine's speed drifts. */
const ratio = (rounds, others, name) => median(rounds.map((one, at) => one[name] / others[at][name]));

async function compareCalls(subjects, orders) {
  const rows = {};
  await withServers(subjects, async (servers) => {
    for (const name of CALLS) {
      const [ours, floor, peer] = await measureInTurns(
        subjects.map((subject, at) => ({
          call: callOf([servers[at]], subject, workloads(orders, subject)[name]),
          cpu: async () => ({ cpuMs: await cpuMsOf([servers[at]]) }),
        })),
      );
      rows[name] = {
        'CPU ms': round(figure(ours, 'cpuMs'), 3),
        'floor: CPU ms': round(figure(floor, 'cpuMs'), 3),
        'times its CPU': round(ratio(ours, floor, 'cpuMs'), 2),
        'calls/s': round(figure(ours, 'perSecond')),
        ...(peer && {
          'peer: warm-up calls': peer[0].callsBefore,
          'peer: CPU ms': round(figure(peer, 'cpuMs'), 2),
          'peer: calls/s': round(figure(peer, 'perSecond')),
          'times its calls/s': round(ratio(ours, peer, 'perSecond'), 1),
        }),
      };
    }
  });
  console.log(`SQLite, ${orders.length} orders`);
  console.table(rows);
}

async function compareReplicas(orders) {
  const postgres = await startPostgres({ isDurable: true });
  if (!postgres) return console.log('PostgreSQL was not measured: initdb was not found.');
  const rows = {};
  try {
    const ours = await prepareOurs(postgres.url, orders);
    await withServers([ours, ours], async (both) => {
      for (const name of CALLS) {
        // What autovacuum does within a minute of a load. Left to it, that would fall into some round.
        await administer(postgres.url, 'VACUUM');
        const [two, one] = await measureInTurns(
          [both, both.slice(0, 1)].map((servers) => ({
            call: callOf(servers, ours, workloads(orders, ours)[name]),
            cpu: async () => ({ cpuMs: await cpuMsOf(servers), databaseMs: childrenCpuMs(postgres.pid()) }),
          })),
        );
        rows[name] = {
          'CPU ms': round(figure(one, 'cpuMs'), 3),
          'PostgreSQL: CPU ms': round(figure(one, 'databaseMs'), 3),
          'calls/s': round(figure(one, 'perSecond')),
          'two replicas: CPU ms': round(figure(two, 'cpuMs'), 3),
          'two replicas: calls/s': round(figure(two, 'perSecond')),
          'times one': round(ratio(two, one, 'perSecond'), 2),
        };
      }
    });
  } finally {
    postgres.stop();
  }
  console.log(`PostgreSQL, ${orders.length} orders`);
  console.table(rows);
}

/** The median time from starting the process to its first answer, and its memory then. */
async function startUp(subject, orders) {
  const { get } = workloads(orders, subject);
  const runs = [];
  for (let run = 0; run < STARTS; run++) {
    const started = performance.now();
    await withServers([subject], async ([server]) => {
      await callOf([server], subject, get)(0);
      runs.push({ ms: performance.now() - started, ...(await server.usage()) });
    });
  }
  return { 'first answer ms': round(figure(runs, 'ms')), 'resident MB': round(figure(runs, 'residentMb')) };
}

async function compareStarts(subjects, orders) {
  const rows = {};
  for (const [name, subject] of Object.entries(subjects)) rows[name] = await startUp(subject, orders);
  console.table(rows);
}

/** Resident memory after each fifth of the calls: mostly gets, with a query and a create in every ten. */
function soak(ours, orders, calls) {
  return withServers([ours], async ([server]) => {
    // The new orders change what a query finds.
    const [get, query, create] = Object.values(workloads(orders, ours)).map((workload) =>
      callOf([server], ours, { ...workload, check: () => {} }),
    );
    const sizes = [];
    for (let part = 0; part < 5; part++) {
      await repeat(calls / 5, 16, (n) => ([query, create][n % 10] ?? get)(n));
      sizes.push(round((await server.usage()).residentMb));
    }
    console.log(`Resident MB after each ${calls / 5} calls: ${sizes.join(', ')}`);
  });
}

const peerSetup = !isQuick && PEER_NODE && { folder: PEER_FOLDER, node: PEER_NODE };
if (peerSetup) installPeer(peerSetup);
const sizes = ORDERS.split(',').map(Number);
for (const [index, orders] of sizes.map(makeOrders).entries()) {
  const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
  try {
    const subjects = {
      modelwright: await prepareOurs(join(folder, 'bench.db'), orders),
      floor: await prepareFloor(folder, orders),
      ...(peerSetup && { peer: await preparePeer(peerSetup, folder, orders) }),
    };
    if (index === 0 && !isQuick) await compareStarts(subjects, orders);
    await compareCalls(Object.values(subjects), orders);
    if (index === 0 && Number(SOAK) > 0) await soak(subjects.modelwright, orders, Number(SOAK));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
if (!isQuick) await compareReplicas(makeOrders(sizes.at(-1)));
