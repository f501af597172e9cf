import { invalidArgument } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { overLimit } from '../../common/limits.js';
import { quote } from '../../common/text.js';
import { keepContents } from '../../files/index.js';
import { enqueue } from '../../jobs/index.js';
import { isOwnHeader, OWN_HEADERS } from '../../mdl/microflow/mail-headers.js';
import type { Run } from '../../run/index.js';
import { countDelivery, type Marked, withoutSecrets } from '../delivery.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';
import { type Mailbox, oneLine, readMailboxes } from './addresses.js';

type Text = string | null | undefined;

export interface NewAttachment {
  readonly name: Text;
  /** A text is base64. The sender's right to read them has been checked. */
  readonly contents: FileReference | string | null;
  /** For an image that the HTML shows as `cid:…`. */
  readonly contentId?: Text;
}

export interface NewMail {
  readonly from?: Text;
  readonly fromName?: Text;
  readonly to?: Text;
  readonly cc?: Text;
  readonly bcc?: Text;
  readonly replyTo?: Text;
  readonly subject?: Text;
  readonly text?: Text;
  readonly html?: Text;
  readonly headers?: readonly (readonly [name: string, value: string])[];
  readonly attachments?: readonly NewAttachment[];
}

export interface Message {
  /** What is empty here comes from the owner's settings. */
  readonly from?: Mailbox;
  readonly to: readonly Mailbox[];
  readonly cc: readonly Mailbox[];
  readonly bcc: readonly Mailbox[];
  readonly replyTo: readonly Mailbox[];
  readonly subject: string;
  readonly text?: string;
  readonly html?: string;
  readonly headers: readonly { readonly key: string; readonly value: string }[];
  readonly attachments: readonly { readonly name: string; readonly file: string; readonly contentId?: string }[];
}

export interface MailPayload extends Marked<Message> {
  /** Set if an earlier job has sent it to all but these recipients. */
  readonly rest?: { readonly ofJob: string; readonly recipients: readonly string[] };
}

export const recipientsOf = ({ to, cc, bcc }: Message): string[] => [
  ...new Set([...to, ...cc, ...bcc].map(({ address }) => address)),
];

function readHeader([name, value]: readonly [string, string]): Message['headers'][number] {
  if (isOwnHeader(name)) return { key: name, value: oneLine(value) };
  throw invalidArgument(`A mail cannot be given the header ${quote(name)}. ${OWN_HEADERS}`);
}

/** The message keeps the contents as they are now, whatever becomes of their records. */
async function keepAttachments(run: Run, given: readonly NewAttachment[]): Promise<Message['attachments']> {
  const { attachments: most, attachmentMib } = DELIVERY_LIMITS;
  if (given.length > most) throw overLimit('The mail has too many attachments', most);
  const kept: Message['attachments'][number][] = [];
  let bytes = 0;
  for (const { name, contents, contentId } of given) {
    if (contents === null) throw invalidArgument('A file that is to be attached has no contents.');
    const file = await keepContents(run.session.tx, contents instanceof FileReference ? contents.text : contents);
    bytes += file.size;
    if (bytes > attachmentMib * 2 ** 20) throw overLimit("The mail's attachments have too many MiB", attachmentMib);
    kept.push({ name: oneLine(name ?? '') || 'attachment', file: file.text, contentId: contentId || undefined });
  }
  return kept;
}

async function readMessage(run: Run, mail: NewMail): Promise<Message> {
  const { recipients, subjectCharacters, bodyCharacters } = DELIVERY_LIMITS;
  const read = (field: string, text: Text) => readMailboxes(field, text ?? '', run.session.permissions.isUnrestricted);
  const [from = { name: '', address: '' }, second] = read('From', mail.from);
  if (second) throw invalidArgument('From holds more than one address.');
  const message = {
    from: { ...from, name: oneLine(mail.fromName ?? '') || from.name },
    to: read('To', mail.to),
    cc: read('Cc', mail.cc),
    bcc: read('Bcc', mail.bcc),
    replyTo: read('ReplyTo', mail.replyTo),
    subject: oneLine(mail.subject ?? ''),
    text: mail.text || undefined,
    html: mail.html || undefined,
    headers: mail.headers?.map(readHeader) ?? [],
    attachments: [],
  };
  const count = recipientsOf(message).length;
  if (count === 0) throw invalidArgument('The mail has no recipient.');
  if (count > recipients) throw overLimit('The mail has too many recipients', recipients, 'Send one to each.');
  if (message.subject.length > subjectCharacters)
    throw overLimit("The mail's subject has too many characters", subjectCharacters);
  if ((mail.text ?? '').length + (mail.html ?? '').length > bodyCharacters)
    throw overLimit("The mail's text and HTML have too many characters", bodyCharacters, 'Attach a file.');
  return { ...message, attachments: await keepAttachments(run, mail.attachments ?? []) };
}

/** Checks a mail, and adds the job that sends it after the commit. Returns the job's id. */
export async function sendMail(run: Run, mail: NewMail): Promise<string | undefined> {
  const { session } = run;
  const payload: MailPayload = withoutSecrets(run, await readMessage(run, mail));
  // An address that a caller types may be a list.
  await countDelivery(session, 'mails', recipientsOf(payload.content).length);
  return enqueue(session, { kind: 'mail', title: `Mail from ${session.auditCall.action ?? 'a handler'}`, payload });
}
