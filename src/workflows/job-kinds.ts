import { ModelwrightError } from '../common/errors.js';
import { failForGood, type JobKind } from '../jobs/index.js';
import { eventVariables } from './activity-objects.js';
import { advance, readyPath } from './advance.js';
import { Evaluator } from './evaluator.js';
import { Instance, type WorkflowEvent, wake } from './instance.js';
import type { Interpreter } from './logic.js';
import { fail } from './moves.js';
import { operate } from './operations.js';
import { contextObjectOf } from './step-runner.js';
import { objectsWithIds } from './system-records.js';

/** The database could not be used, which says nothing about the instance. */
const OUTAGES: readonly string[] = ['BUSY', 'STORAGE_ERROR', 'OUTCOME_UNKNOWN'];
const AFTER_OUTAGE_MS = 60_000;

/** Its payload is the id of an instance. */
export const stepJobs = (interpreter: Interpreter): JobKind<string> => ({
  // A step's own failure does not fail the job. So these attempts are for a conflict after a request has been sent.
  retry: { attempts: 5, delayMs: 200 },
  mayBatch: true,
  run: (run, { payload, id }) =>
    advance(interpreter, run, payload, id).catch((error: unknown) => {
      throw error instanceof ModelwrightError && error.code === 'LIMIT_EXCEEDED' ? failForGood(error) : error;
    }),
  async onFailure({ session }, { payload }, { code, message }) {
    const instance = await Instance.load(session, payload);
    if (instance?.state !== 'InProgress') return;
    if (OUTAGES.includes(code)) return void (await wake(session, payload, new Date(instance.now + AFTER_OUTAGE_MS)));
    fail(instance, readyPath(instance), message);
    await instance.save();
  },
  async onRetry({ session }, { payload }) {
    const instance = await Instance.load(session, payload);
    if (instance?.state === 'Failed') await operate(instance, 'retry');
  },
});

/** A handler that fails is a failed job, and leaves its instance as it is. */
export const handlerJobs = (interpreter: Interpreter): JobKind<WorkflowEvent> => ({
  mayBatch: true,
  async run(run, { payload }) {
    const instance = await Instance.load(run.session, payload.instance);
    const handler = instance?.workflow?.handlers.find(({ call }) => call.microflow.id === payload.microflow);
    if (!instance || !handler) return;
    run.session.auditCall.action = handler.call.microflow.name.text;
    const { logic, objects } = interpreter(run);
    const variables = {
      context: await contextObjectOf(objects, instance),
      instance: (await objectsWithIds(objects, 'instance', [instance.id]))[0],
      ...(await eventVariables(objects, instance, payload)),
    };
    await new Evaluator(logic, objects, variables).call(handler.call);
  },
});
