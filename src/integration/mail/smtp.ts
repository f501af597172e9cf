import { createTransport, type NodemailerError, type SendMailOptions } from 'nodemailer';
import { encodeWord } from 'nodemailer/lib/mime-funcs';
import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { listSome } from '../../common/text.js';
import { readBytes } from '../../files/index.js';
import { failForGood, HoldJob } from '../../jobs/index.js';
import type { MailServer, Run } from '../../run/index.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';
import { domainOf, type Mailbox } from './addresses.js';
import type { Message } from './message.js';

/** Holds the job unless the owner has named a server, and allows all these recipients. */
export function serverFor({ settings: { mail } }: Run, recipients: readonly string[]): MailServer {
  if (!mail) throw new HoldJob('There is no mail server. The owner names one with --smtp or MODELWRIGHT_SMTP.');
  if (recipients.every(mail.allows)) return mail;
  throw new HoldJob('It has a recipient that --allow-mail or MODELWRIGHT_ALLOW_MAIL does not allow.');
}

/** A reader would decode text that looks like an encoded word, so such text is itself encoded. */
const asText = (text: string): string => (text.includes('=?') ? encodeWord(text, 'B', 52) : text);

const mailboxes = (list: readonly Mailbox[]): Mailbox[] => list.map((one) => ({ ...one, name: asText(one.name) }));

/** An address outside the owner's domain would be a forgery, which receivers refuse. It gets the replies instead. */
function senderOf({ from, replyTo }: Message, own: Mailbox): { from: Mailbox; replyTo: readonly Mailbox[] } {
  if (from?.address && domainOf(from.address) === domainOf(own.address)) return { from, replyTo };
  const sender = { name: from?.name || own.name, address: own.address };
  return { from: sender, replyTo: replyTo.length === 0 && from?.address ? [from] : replyTo };
}

async function compose({ session }: Run, server: MailServer, message: Message): Promise<SendMailOptions> {
  const { from, replyTo } = senderOf(message, server.from);
  const attachments: SendMailOptions['attachments'] = [];
  for (const { name, file, contentId } of message.attachments)
    attachments.push({ filename: name, cid: contentId, content: await readBytes(session, new FileReference(file)) });
  return {
    from: mailboxes([from])[0],
    to: mailboxes(message.to),
    cc: mailboxes(message.cc),
    replyTo: mailboxes(replyTo),
    subject: asText(message.subject),
    text: message.text,
    html: message.html,
    headers: [...message.headers],
    attachments,
  };
}

/** Only a 5xx answer about the message is final. A refused password or certificate is for the owner to mend. */
function failureOf(run: Run, { code, responseCode = 0, message }: NodemailerError): ModelwrightError {
  const isFinal = (code === 'EENVELOPE' || code === 'EMESSAGE') && responseCode >= 500 && responseCode !== 530;
  const text = `The mail server ${isFinal ? 'refused the message' : 'did not take the message'}. ${message}`;
  const error = new ModelwrightError('REQUEST_FAILED', run.secrets.scrub(text));
  return isFinal ? failForGood(error) : error;
}

export interface Envelope {
  /** The Message-ID before its @. */
  readonly id: string;
  readonly date: Date;
  readonly recipients: readonly string[];
}

/** Hands a message to the server, and returns the recipients that it refused while it took others. */
export async function deliver(run: Run, server: MailServer, message: Message, envelope: Envelope): Promise<string[]> {
  const { host, port, security, user, password, ca, from } = server;
  const mail = await compose(run, server, message);
  if (password) run.secrets.use(password);
  await run.actOutside(`a mail to ${listSome(envelope.recipients)}`);
  const transport = createTransport({
    host,
    port,
    secure: security === 'tls',
    requireTLS: security === 'starttls',
    ignoreTLS: security === 'none',
    tls: { ca, rejectUnauthorized: true },
    auth: user ? { user, pass: password } : undefined,
    connectionTimeout: DELIVERY_LIMITS.smtpAnswerMs,
    socketTimeout: DELIVERY_LIMITS.smtpAnswerMs,
    disableFileAccess: true,
    disableUrlAccess: true,
  });
  const sending = transport.sendMail({
    ...mail,
    messageId: `<${envelope.id}@${domainOf(from.address)}>`,
    date: envelope.date,
    envelope: { from: from.address, to: [...envelope.recipients] },
  });
  const { rejected } = await run.wait(sending.catch((error: NodemailerError) => Promise.reject(failureOf(run, error))));
  return rejected;
}
