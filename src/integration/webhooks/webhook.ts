import { invalidArgument } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { enqueue } from '../../jobs/index.js';
import { fillMarks, type Run } from '../../run/index.js';
import { countDelivery, type Marked, withoutSecrets } from '../delivery.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';

export interface NewWebhook {
  readonly url: string;
  /** A secret's value or mark, as the run has it. */
  readonly secret: string;
  /** Such as `invoice.paid`. */
  readonly type: string;
  /** JSON text, which is sent as it is, so that numbers stay exact. */
  readonly data: string;
}

export interface WebhookPayload extends Marked<{ readonly url: string; readonly body: string }> {
  /** The name of the secret that signs it. */
  readonly secret: string;
}

function nameOfSecret({ secrets }: Run, given: string): string {
  const marked = secrets.toMarks(given);
  const name = fillMarks(marked, secrets.markKey, String);
  if (marked === secrets.mark(name)) return name;
  throw invalidArgument('A webhook is signed with one of the secrets.', "Write '[secret NAME]', and nothing else.");
}

function assertJson(text: string): void {
  if (text.length > DELIVERY_LIMITS.bodyCharacters)
    throw overLimit("The webhook's data has too many characters", DELIVERY_LIMITS.bodyCharacters, 'Send an id.');
  try {
    JSON.parse(text);
  } catch {
    throw invalidArgument("The webhook's data is not valid JSON.");
  }
}

/** Checks a webhook, and adds the job that posts it after the commit. Returns the job's id, which is its `webhook-id`. */
export async function sendWebhook(run: Run, { url, secret, type, data }: NewWebhook): Promise<string | undefined> {
  const { session } = run;
  if (!/^[\w.-]{1,200}$/.test(type)) throw invalidArgument("A webhook's type is a name such as invoice.paid.");
  assertJson(data);
  const body = `{"type":"${type}","timestamp":"${run.now().toISOString()}","data":${data}}`;
  const payload: WebhookPayload = {
    ...withoutSecrets(run, { url: url.trim(), body }),
    secret: nameOfSecret(run, secret),
  };
  const address = payload.content.url;
  const isWeb = /^https?:\/\//i.test(address) && URL.canParse(address);
  if (!isWeb && !address.startsWith('secret-'))
    throw invalidArgument('The webhook has no http:// or https:// address.');
  await countDelivery(session, 'webhooks');
  return enqueue(session, {
    kind: 'webhook',
    title: `Webhook from ${session.auditCall.action ?? 'a handler'}`,
    payload,
  });
}
