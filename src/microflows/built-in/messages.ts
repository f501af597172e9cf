import type { NewAttachment, NewMail } from '../../integration/index.js';
import type { MODELWRIGHT } from '../../mdl/built-in-actions/messages.js';
import { actionFailed, JsonWriter, type LiveObject } from '../../objects/index.js';
import type { Activation } from '../activation.js';
import { contentsOf } from './files.js';
import type { Implementations } from './implementation.js';
import { memberNamed, readMember } from './members.js';

export async function attachmentOf(call: Activation, file: LiveObject): Promise<NewAttachment> {
  if (!call.domain.isA(file.entity, 'System.FileDocument')) throw actionFailed('An attachment is not a file document.');
  const name = (await readMember(call, file, memberNamed(call, file, 'Name'))) as string | null;
  return { name, contents: await contentsOf(call, file) };
}

export async function sendWithFiles(
  call: Activation,
  mail: NewMail,
  files: readonly LiveObject[],
  read = attachmentOf,
): Promise<string | null> {
  const attachments: NewAttachment[] = [];
  for (const file of files) attachments.push(await read(call, file));
  const { sendMail } = await import('../../integration/mail/message.js');
  return (await sendMail(call.run, { ...mail, attachments })) ?? null;
}

export const MESSAGE_ACTIONS: Implementations<typeof MODELWRIGHT> = {
  SendEmail({ To, Subject, Body, HtmlBody, Cc, Bcc, ReplyTo, From, Attachment, Attachments }, call) {
    const addresses = { to: To, cc: Cc, bcc: Bcc, replyTo: ReplyTo, from: From };
    const files = [Attachment ?? [], Attachments ?? []].flat();
    return sendWithFiles(call, { ...addresses, subject: Subject, text: Body, html: HtmlBody }, files);
  },
  async SendWebhook({ Url, Secret, Type, Data, Json }, call) {
    if (Data && Json) throw actionFailed('A webhook takes Data or Json, not both.');
    const writer = new JsonWriter(call.context, call.rights);
    const data = Json || JSON.stringify(Data ? await writer.show(Data, { kind: 'object', entity: Data.entity }) : {});
    const { sendWebhook } = await import('../../integration/webhooks/webhook.js');
    return (await sendWebhook(call.run, { url: Url, secret: Secret, type: Type, data })) ?? null;
  },
};
