import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { placeholderOf } from '../../common/secrets/placeholders.js';
import { quote } from '../../common/text.js';
import { type JobHost, listJobs, showJob } from '../../jobs/index.js';
import type { Session } from '../../records/index.js';
import { withSecrets } from '../delivery.js';
import { type Mailbox, printMailbox } from './addresses.js';
import type { MailPayload } from './message.js';

type Host = Pick<JobHost, 'parts'>;

const printed = (list: readonly Mailbox[]): string | undefined => list.map(printMailbox).join(', ') || undefined;

/** A mail may hold whatever a microflow has read, past any rule. */
function assertOwner({ permissions }: Session): void {
  if (!permissions.isUnrestricted)
    throw new ModelwrightError('FORBIDDEN', "Only the workspace's owner can read mail. list_jobs shows its state.");
}

/** A mail that has been sent is no longer kept, so only its state is known. */
export async function readMail(host: Host, session: Session, id: string) {
  assertOwner(session);
  const { queue, state, error, createdAt, payload: stored } = await showJob(host, session, id);
  if (queue !== 'mail') throw new ModelwrightError('NOT_FOUND', `The job ${quote(id)} is no mail.`);
  const payload = stored as MailPayload | undefined;
  const message = payload && withSecrets(payload, placeholderOf);
  return {
    id,
    state,
    error,
    createdAt,
    from: message?.from?.address ? printMailbox(message.from) : undefined,
    to: message && printed(message.to),
    cc: message && printed(message.cc),
    bcc: message && printed(message.bcc),
    replyTo: message && printed(message.replyTo),
    stillToReach: payload?.rest?.recipients.join(', '),
    subject: message?.subject,
    attachments: message?.attachments.map(({ name, file }) => ({ name, bytes: new FileReference(file).size })),
    text: message?.text,
    html: message?.html,
  };
}

/** In the order of `listJobs`, which has those first that need attention. */
export async function listMail(host: Host, session: Session, page: { limit: number; offset?: number }) {
  assertOwner(session);
  const { jobs, hasMore } = await listJobs(host, session, { ...page, queue: 'mail' });
  const mail = [];
  for (const { id } of jobs) {
    const { state, createdAt, to, subject, error } = await readMail(host, session, id);
    mail.push({ id, state, createdAt, to, subject, error });
  }
  return { mail, hasMore };
}
