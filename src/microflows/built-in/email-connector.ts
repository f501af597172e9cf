import { escapeHtml } from '../../common/html.js';
import { escapeRegExp } from '../../common/text.js';
import type { NewAttachment, NewMail } from '../../integration/index.js';
import type { EMAIL_CONNECTOR } from '../../mdl/built-in-actions/messages.js';
import { hasType } from '../../mdl/model/domain.js';
import { bareName } from '../../mdl/model/elements.js';
import { actionFailed, type LiveObject, type MicroflowValue } from '../../objects/index.js';
import type { Activation } from '../activation.js';
import { checkTextLength } from '../expressions/limits.js';
import { toText } from '../expressions/text.js';
import { createObject } from '../object-steps.js';
import { FILE_ACTIONS } from './files.js';
import type { Implementations } from './implementation.js';
import { readMember, setMember } from './members.js';
import { attachmentOf, sendWithFiles } from './messages.js';

// Versions of the module differ in their members, so one that is missing reads as empty.

async function fieldOf(call: Activation, object: LiveObject | null | undefined, name: string): Promise<MicroflowValue> {
  const member = object && call.domain.member(object.entity, name);
  if (!member || hasType(member, 'HashedString') || hasType(member, 'Binary')) return null;
  return readMember(call, object, member);
}

const textOf = async (call: Activation, object: LiveObject | null | undefined, name: string): Promise<string> =>
  toText(await fieldOf(call, object, name), call.calendar);

/** Follows an association from either end. */
async function linked(call: Activation, object: LiveObject | null, association: string): Promise<LiveObject[]> {
  if (!object) return [];
  const [{ domain }, name] = [call, bareName(association)];
  const own = domain.member(object.entity, name);
  const member = own ?? domain.incoming(object.entity).find((one) => one.name === name);
  if (!member || member.kind === 'attribute') return [];
  return [(await call.value(() => call.follow(object, { member, reversed: !own }))) ?? []].flat() as LiveObject[];
}

/** By the token as it is written. Without a record for it, `{%Name%}` stands for the attribute of that name. */
async function tokensOf(call: Activation, template: LiveObject, data: LiveObject | null) {
  const attributes = data ? call.domain.members(data.entity).filter(({ kind }) => kind === 'attribute') : [];
  const tokens = new Map(attributes.map(({ name }) => [`{%${name}%}`, () => textOf(call, data, name)]));
  for (const token of await linked(call, template, 'EmailTemplate_Token')) {
    const nameIn = async (association: string, attribute: string): Promise<string> =>
      textOf(call, (await linked(call, token, association))[0], attribute);
    tokens.set(await textOf(call, token, 'CombinedToken'), async () => {
      const isOwn = (await textOf(call, token, 'TokenType')) === 'Attribute';
      const [holder] = isOwn
        ? [data]
        : await linked(call, data, await nameIn('Token_MxObjectReference', 'CompleteName'));
      return textOf(call, holder, await nameIn('Token_MxObjectMember', 'AttributeName'));
    });
  }
  tokens.delete('');
  return tokens;
}

/** In one pass, so that a value is never searched for tokens. */
async function fillTokens(
  text: string,
  tokens: ReadonlyMap<string, () => Promise<string>>,
  encode: (value: string) => string,
): Promise<string> {
  const used = [...tokens.keys()].filter((token) => text.includes(token));
  if (used.length === 0) return text;
  const pattern = new RegExp(`(${used.map(escapeRegExp).join('|')})`);
  let filled = '';
  for (const [index, part] of text.split(pattern).entries()) {
    filled += index % 2 === 0 ? part : encode((await tokens.get(part)?.()) ?? '');
    checkTextLength(filled.length);
  }
  return filled;
}

async function connectorAttachment(call: Activation, file: LiveObject): Promise<NewAttachment> {
  const attachment = await attachmentOf(call, file);
  if ((await textOf(call, file, 'Position')) !== 'Inline') return attachment;
  return { ...attachment, contentId: (await textOf(call, file, 'ContentID')) || attachment.name };
}

/** `source` is a message or a template, which name most of their members alike. */
async function mailOf(
  call: Activation,
  source: LiveObject,
  account: LiveObject | null,
  tokens: Parameters<typeof fillTokens>[1] = new Map(),
): Promise<NewMail> {
  const isSet = async (name: string): Promise<boolean> => (await fieldOf(call, source, name)) === true;
  const read = async (name: string, encode: (value: string) => string = String): Promise<string> =>
    fillTokens(await textOf(call, source, name), tokens, encode);
  for (const name of ['isSigned', 'isEncrypted', 'Signed', 'Encrypted'])
    if (await isSet(name)) throw actionFailed('Modelwright can neither sign nor encrypt a mail, so it was not sent.');
  const headers: [string, string][] = [];
  for (const header of await linked(call, source, 'EmailHeader_EmailMessage'))
    headers.push([await textOf(call, header, 'Key'), await textOf(call, header, 'Value')]);
  const isPlain = await isSet('UseOnlyPlainText');
  return {
    from: (await read('From')) || (await read('FromAddress')) || (await textOf(call, account, 'MailAddress')),
    fromName: (await read('FromDisplayName')) || (await textOf(call, account, 'FromDisplayName')),
    to: await read('To'),
    cc: await read('CC'),
    bcc: await read('BCC'),
    replyTo: await read('ReplyTo'),
    subject: await read('Subject'),
    text: (await read('PlainBody')) || (isPlain ? await read('Content') : undefined),
    html: isPlain ? undefined : await read('Content', escapeHtml),
    headers,
  };
}

const TEMPLATE_TEXTS = ['To', 'CC', 'BCC', 'ReplyTo', 'FromDisplayName', 'Subject', 'PlainBody', 'Content'];

export const EMAIL_CONNECTOR_ACTIONS: Implementations<typeof EMAIL_CONNECTOR> = {
  CopyAttachmentContent: ({ CopyFrom, CopyTo }, call) =>
    FILE_ACTIONS.DuplicateFileDocument({ fileToClone: CopyFrom, cloneTarget: CopyTo }, call),
  async CreateEmailFromTemplate({ DataObject, EmailTemplate: template, Queued }, call) {
    const entity = call.domain.model.find('entity', 'Email_Connector.EmailMessage');
    const message = entity && (await createObject(call, entity));
    if (!message) throw actionFailed('No Email_Connector.EmailMessage could be created.');
    const tokens = await tokensOf(call, template, DataObject);
    const values: Record<string, MicroflowValue> = {
      From: await fillTokens(await textOf(call, template, 'FromAddress'), tokens, String),
      UseOnlyPlainText: await fieldOf(call, template, 'UseOnlyPlainText'),
      isSigned: await fieldOf(call, template, 'Signed'),
      isEncrypted: await fieldOf(call, template, 'Encrypted'),
      EmailMessage_EmailTemplate: template,
      ...(Queued && { QueuedForSending: true, Status: 'QUEUED' }),
    };
    for (const name of TEMPLATE_TEXTS) {
      const encode = name === 'Content' && !values.UseOnlyPlainText ? escapeHtml : String;
      values[name] = await fillTokens(await textOf(call, template, name), tokens, encode);
    }
    for (const [name, value] of Object.entries(values)) {
      const member = call.domain.member(entity, name);
      if (member && value !== null && value !== '') await setMember(call, message, member, value);
    }
    return message;
  },
  async SendEmail({ EmailAccount, EmailMessage }, call) {
    const files = await linked(call, EmailMessage, 'Attachment_EmailMessage');
    await sendWithFiles(call, await mailOf(call, EmailMessage, EmailAccount), files, connectorAttachment);
    return true;
  },
  async SendEmailWithTemplate({ DataObject, EmailAccount, EmailTemplate }, call) {
    const mail = await mailOf(call, EmailTemplate, EmailAccount, await tokensOf(call, EmailTemplate, DataObject));
    await sendWithFiles(call, mail, await linked(call, EmailTemplate, 'Attachment_EmailTemplate'), connectorAttachment);
    return null;
  },
};
