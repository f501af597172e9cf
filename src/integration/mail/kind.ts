import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { enqueue, failForGood, type JobKind } from '../../jobs/index.js';
import { assertNotStale, SENDING_JOB, withSecrets, writeApart } from '../delivery.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';
import { type MailPayload, recipientsOf } from './message.js';
import { deliver, serverFor } from './smtp.js';

export const mailJobs: JobKind<MailPayload> = {
  ...SENDING_JOB,
  retry: DELIVERY_LIMITS.mailRetry,
  timeMs: DELIVERY_LIMITS.mailMs,
  queue: () => ({ parallelism: DELIVERY_LIMITS.mailsAtOnce }),
  async run(run, job) {
    const { payload, title } = job;
    assertNotStale(run, job);
    const message = withSecrets(payload, (name) => run.secrets.value(name));
    const { ofJob: id = job.id, recipients = recipientsOf(message) } = payload.rest ?? {};
    const refused = await deliver(run, serverFor(run, recipients), message, { id, date: job.createdAt, recipients });
    if (refused.length === 0) return;
    // Those who have the message must not get it again, so a job of its own retries or fails for the others.
    const rest = { kind: 'mail', title, payload: { ...payload, rest: { ofJob: id, recipients: refused } } };
    if (await writeApart(run, async (session) => void (await enqueue(session, rest)))) return;
    throw failForGood(new ModelwrightError('REQUEST_FAILED', `It reached all recipients but ${listSome(refused)}.`));
  },
};
