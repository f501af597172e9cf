import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { createInterface } from 'node:readline';
import { httpClient } from './client.js';
import { childrenCpuMs } from './process-tree.js';

const MOST_CALLS = 200_000;
const [IN_FLIGHT, ROUNDS] = [Number(process.env.IN_FLIGHT ?? 16), Number(process.env.ROUNDS ?? 5)];
const ROUND_MS = 700;
/** Each server gets this many calls before it is measured, or as many as it answers in this time. */
const [WARM_UP_CALLS, WARM_UP_MS] = [15_000, 20_000];

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const round = (value, digits = 0) => Number(value.toFixed(digits));

/** Makes at most `count` calls, and starts none after `until`. Returns how many it made. */
export async function repeat(count, concurrency, call, until = Infinity) {
  let next = 0;
  const worker = async () => {
    while (next < count && performance.now() < until) await call(next++);
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
  return next;
}

/** Starts a server in a process of its own. It must print `{"url": …}`, unless `ready` gives the URL. */
export async function startServer(script, args = [], { preload = [], ready, ...options } = {}) {
  const execArgv = [...preload, '--import', new URL('probe.js', import.meta.url).href];
  const child = fork(script, args, {
    ...options,
    execArgv,
    stdio: ['ignore', ready ? 'ignore' : 'pipe', 'ignore', 'ipc'],
  });
  const exited = once(child, 'exit');
  const announced = ready?.() ?? once(createInterface(child.stdout), 'line').then(([line]) => JSON.parse(line).url);
  const url = await Promise.race([announced, exited]);
  if (typeof url !== 'string') throw new Error(`${script} ended before it listened`);
  const client = httpClient(url);
  return {
    url,
    post: client.post,
    /** The CPU time is that of all its threads and child processes. */
    async usage() {
      child.send('usage');
      // The peer sends messages of its own.
      for await (const [message] of on(child, 'message'))
        if (message.cpuMs) return { ...message, cpuMs: message.cpuMs + childrenCpuMs(child.pid) };
    },
    async stop(signal) {
      client.close();
      child.kill(signal);
      await exited;
    },
  };
}

/** Numbers the calls, so that no round repeats the requests of another. */
function load(call) {
  let made = 0;
  return {
    made: () => made,
    run: (count, ms) => repeat(count, IN_FLIGHT, () => call(made++), performance.now() + ms),
  };
}

async function measureRound({ made, run }, cpu) {
  const [callsBefore, before, started] = [made(), await cpu(), performance.now()];
  const count = await run(MOST_CALLS, ROUND_MS);
  const perSecond = (1000 * count) / (performance.now() - started);
  const perCall = Object.entries(await cpu()).map(([name, ms]) => [name, (ms - before[name]) / count]);
  return { callsBefore, perSecond, ...Object.fromEntries(perCall) };
}

/**
 * Warms each contender up, and then lets them take turns. For each it returns its rounds: the calls that it answered
 * in a second and, for each clock that `cpu` reads, the milliseconds that a call took.
 */
export async function measureInTurns(contenders) {
  const loads = contenders.map(({ call }) => load(call));
  for (const { run } of loads) await run(WARM_UP_CALLS, WARM_UP_MS);
  const rounds = contenders.map(() => []);
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const [at, { cpu }] of contenders.entries()) rounds[at].push(await measureRound(loads[at], cpu));
  }
  return rounds;
}

/** A `tools/call` as a client of the given protocol revision sends it. */
export function toolCall(revision, key, name, args) {
  const headers = {
    authorization: `Bearer ${key}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
  };
  const params = { name, arguments: args };
  if (revision >= '2026-07-28') {
    Object.assign(headers, { 'mcp-method': 'tools/call', 'mcp-name': name });
    params._meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
  }
  return { headers, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }) };
}

/** Reads a reply that came as JSON or as one server-sent event. */
export function resultOf(text) {
  const { result } = JSON.parse(text.slice(text.indexOf('{')));
  if (!result || result.isError) throw new Error(`A call failed: ${text}`);
  return result.structuredContent ?? JSON.parse(result.content[0].text);
}
