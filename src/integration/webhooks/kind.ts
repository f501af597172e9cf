import { createHmac } from 'node:crypto';
import { ModelwrightError } from '../../common/errors.js';
import { howToSet } from '../../core/index.js';
import { failForGood, HoldJob, type Job, type JobKind } from '../../jobs/index.js';
import { fillMarks, HostList, type OutboundRequest, type Run } from '../../run/index.js';
import { assertNotStale, SENDING_JOB } from '../delivery.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';
import type { WebhookPayload } from './webhook.js';

// Signs and posts as the Standard Webhooks specification says, in its symmetric scheme.

const LEAST_KEY_BYTES = 24;
const GONE = 410;

function assertSet({ secrets }: Run, name: string): void {
  if (!secrets.isSet(name)) throw new HoldJob(`The secret ${name} is not set. ${howToSet(name)}`);
}

function keyOf(run: Run, name: string, confinedTo: HostList[]): Buffer {
  assertSet(run, name);
  const { value, hosts } = run.session.schema.secrets.require(name);
  if (hosts) confinedTo.push(new HostList(hosts));
  const key = Buffer.from(/^(?:whsec_)?([A-Za-z\d+/]+=*)$/.exec(value)?.[1] ?? '', 'base64');
  if (key.length >= LEAST_KEY_BYTES) return key;
  throw new HoldJob(`The secret ${name} must be whsec_ and then ${LEAST_KEY_BYTES} or more random bytes in Base64.`);
}

function requestOf(run: Run, { id, payload }: Job<WebhookPayload>): OutboundRequest {
  const { secrets } = run;
  const confinedTo: HostList[] = [];
  const key = keyOf(run, payload.secret, confinedTo);
  const filled = (text: string, encode: (value: string) => string): string =>
    fillMarks(text, payload.markKey, (name) => {
      assertSet(run, name);
      return secrets.isBound(name) ? secrets.mark(name) : encode(secrets.value(name));
    });
  const inJson = (value: string): string => JSON.stringify(value).slice(1, -1);
  const url = secrets.revealInAddress(filled(payload.content.url, String), confinedTo);
  const body = secrets.reveal(filled(payload.content.body, inJson), confinedTo, inJson);
  // The receiver compares it with the real time, whatever the application's clock says.
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  // After a redirect a POST becomes a GET, whose success would prove nothing.
  return { method: 'POST', url, headers: Object.entries(headers), body, confinedTo, keepsRedirect: true };
}

function holdIfForbidden(error: unknown): never {
  if (!(error instanceof ModelwrightError) || error.code !== 'FORBIDDEN') throw error;
  throw new HoldJob(`${error.message} ${error.hint ?? ''}`.trim());
}

export const webhookJobs: JobKind<WebhookPayload> = {
  ...SENDING_JOB,
  retry: DELIVERY_LIMITS.webhookRetry,
  async run(run, job) {
    assertNotStale(run, job);
    const { status } = await run
      .request(requestOf(run, job))
      .catch((error: unknown) => holdIfForbidden(run.secrets.scrubError(error)));
    if (status < 300) return;
    const error = new ModelwrightError('REQUEST_FAILED', `The receiver answered with status ${status}.`);
    throw status === GONE ? failForGood(error) : error;
  },
};
