import { parentPort } from 'node:worker_threads';
import { LIMITS } from '../limits.js';
import { withinTime } from '../time-limit.js';
import { type Arguments, runTask, type TaskName } from './tasks.js';

parentPort?.on('message', ([name, args]: [TaskName, Arguments<TaskName>]) =>
  parentPort?.postMessage(withinTime(LIMITS.regexMs, () => runTask(name, args))),
);
