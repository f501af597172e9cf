import { receiveMessageOnPort, workerData } from 'node:worker_threads';
import release from '@jitl/quickjs-wasmfile-release-sync';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSSyncVariant, Scope } from 'quickjs-emscripten-core';
import { PRELUDE } from './prelude.js';
import type { FromWorker, SandboxJob, Setup, ToWorker } from './protocol.js';

/** Node has this global, but only the browser's type definitions declare it. */
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

const PAGE_BYTES = 65_536;
const { port, wakeSignal, memoryBytes, stackBytes } = workerData as Setup;

// QuickJS does not enforce its own memory limit, so we limit the WebAssembly memory instead.
const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: memoryBytes / PAGE_BYTES });
const quickJs = await newQuickJSWASMModuleFromVariant(
  newVariant(release as unknown as QuickJSSyncVariant, { wasmMemory }),
);

const send = (message: FromWorker): void => port.postMessage(message);

function receive(): ToWorker {
  for (;;) {
    const seen = Atomics.load(wakeSignal, 0);
    const received = receiveMessageOnPort(port);
    if (received) return received.message as ToWorker;
    Atomics.wait(wakeSignal, 0, seen);
  }
}

/** Each job has a runtime of its own, so nothing that one script leaves behind reaches the next. */
function perform({ file, code, entry, argument }: SandboxJob): string {
  return Scope.withScope((scope) => {
    const runtime = scope.manage(quickJs.newRuntime());
    runtime.setMaxStackSize(stackBytes);
    const context = scope.manage(runtime.newContext());
    const ask = context.newFunction('ask', (request) => {
      send({ ask: context.getString(request) });
      return context.newString(serve());
    });
    const load = context.newFunction('load', () => context.evalCode(code, file, { type: 'global' }));
    const start = scope.manage(context.unwrapResult(context.evalCode(PRELUDE, 'prelude', { type: 'global' })));
    const values = [ask, load, context.newString(entry), context.newString(argument)].map((handle) =>
      scope.manage(handle),
    );
    return context.getString(
      scope.manage(context.unwrapResult(context.callFunction(start, context.undefined, values))),
    );
  });
}

/** Performs jobs until an answer comes. */
function serve(): string {
  for (let message = receive(); ; message = receive()) {
    if ('answer' in message) return message.answer;
    try {
      send({ done: perform(message.job) });
    } catch (error) {
      send({ died: String(error) });
    }
  }
}

send({ ready: true });
serve();
