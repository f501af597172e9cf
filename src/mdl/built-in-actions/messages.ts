import type { ModuleSignatures } from './signature.js';

/** Each gives the id of its job. */
export const MODELWRIGHT = {
  SendEmail: [
    {
      To: 'String?',
      Subject: 'String',
      Body: 'String?',
      HtmlBody: 'String?',
      Cc: 'String?',
      Bcc: 'String?',
      ReplyTo: 'String?',
      From: 'String?',
      Attachment: 'File?',
      Attachments: 'List?',
    },
    'String',
  ],
  SendWebhook: [{ Url: 'String', Secret: 'String', Type: 'String', Data: 'Object?', Json: 'String?' }, 'String'],
} as const satisfies ModuleSignatures;

export const EMAIL_CONNECTOR = {
  CopyAttachmentContent: [{ CopyFrom: 'File', CopyTo: 'File' }, 'Boolean'],
  CreateEmailFromTemplate: [
    { DataObject: 'Object?', EmailTemplate: 'Object', Queued: 'Boolean?' },
    { kind: 'object', of: 'Email_Connector.EmailMessage' },
  ],
  SendEmail: [
    { EmailAccount: 'Object?', EmailMessage: 'Object' },
    'Boolean',
    "sends after the commit, through the owner's mail server and not the account's",
  ],
  SendEmailWithTemplate: [
    { DataObject: 'Object?', EmailAccount: 'Object?', EmailTemplate: 'Object', Queued: 'Boolean?' },
    undefined,
    "sends after the commit, through the owner's mail server, stores no EmailMessage and uses no token's display pattern",
  ],
} as const satisfies ModuleSignatures;
