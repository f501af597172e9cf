import type { NewAttachment } from '../../integration/index.js';
import { fileToRead } from '../../records/index.js';
import { type CoreBlocks, expression, required, template, typed } from '../engine/block.js';
import type { BlockCall } from '../engine/types.js';
import { FlowError } from '../errors.js';
import { objectShape } from '../shape.js';
import { isNullish, refuseHandle, toJson, toText } from '../values.js';

const listed = (call: BlockCall, key: string): string[] =>
  [call.get(key)]
    .flat()
    .filter((one) => !isNullish(one))
    .map(toText);

/** A secret that a request could not hold cannot leave this way either. */
function assertSendable(call: BlockCall, content: unknown): void {
  call.frame.run.shared.secrets.reveal(JSON.stringify(content), []);
}

async function attachmentsOf(call: BlockCall): Promise<NewAttachment[]> {
  const { session } = call.frame.run.shared;
  const attachments: NewAttachment[] = [];
  for (const id of listed(call, 'attachments')) {
    if (!session.caller.scopes.includes('data:read'))
      throw new FlowError('FORBIDDEN', 'An attachment needs the data:read scope.');
    await session.pendingWrites.beforeReading(session);
    attachments.push(await fileToRead(session, id));
  }
  return attachments;
}

async function mail(call: BlockCall): Promise<object> {
  const addresses = ['from', 'to', 'cc', 'bcc', 'replyTo'].map((key) => [key, listed(call, key).join(', ')]);
  const texts = ['subject', 'text', 'html'].map((key) => [key, call.text(key)]);
  const fields: Record<string, string> = Object.fromEntries([...addresses, ...texts]);
  assertSendable(call, fields);
  const { sendMail } = await import('../../integration/mail/message.js');
  return { id: await sendMail(call.frame.run.shared, { ...fields, attachments: await attachmentsOf(call) }) };
}

async function webhook(call: BlockCall): Promise<object> {
  const [url, data] = [call.text('url'), toJson(call.get('data') ?? {}, undefined, refuseHandle)];
  assertSendable(call, [url, data]);
  const { sendWebhook } = await import('../../integration/webhooks/webhook.js');
  const request = { url, data, secret: call.text('secret'), type: call.text('type') };
  return { id: await sendWebhook(call.frame.run.shared, request) };
}

const ADDRESSES = template('unknown', 'An address, or a list of them.');
const output = objectShape({ id: typed('string') });

export const MESSAGE_BLOCKS: CoreBlocks = {
  'mail.send': {
    description: "Sends a mail after the commit, through the owner's mail server.",
    properties: {
      to: ADDRESSES,
      subject: template('string', 'One line.', required),
      text: template('string', 'The body as plain text.'),
      html: template('string', 'The body as HTML. Values put into it here are escaped.', { isHtml: true }),
      cc: ADDRESSES,
      bcc: ADDRESSES,
      replyTo: ADDRESSES,
      from: template('string', "By default the owner's address."),
      attachments: template('unknown', 'The id of a file document, or a list of them.'),
    },
    output,
    run: mail,
  },
  'webhook.send': {
    description: 'Posts signed JSON after the commit, and tries again until the receiver takes it.',
    properties: {
      url: template('string', 'Its host must be one that the owner allows.', required),
      secret: template('string', 'What signs it: secret("NAME").', required),
      type: template('string', 'Such as invoice.paid.', required),
      data: expression('unknown', 'Any JSON.'),
    },
    output,
    run: webhook,
  },
};
