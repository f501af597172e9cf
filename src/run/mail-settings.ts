import { invalidArgument } from '../common/errors.js';
import { readMailAddress } from '../common/mail-address.js';
import type { MailSettings } from '../common/run-settings.js';
import { quote } from '../common/text.js';

export interface MailServer extends Pick<MailSettings, 'user' | 'password' | 'ca'> {
  readonly host: string;
  readonly port: number;
  readonly security: 'tls' | 'starttls' | 'none';
  readonly from: { readonly name: string; readonly address: string };
  /** Takes an address as `readMailAddress` gives it. */
  allows(address: string): boolean;
}

const SCHEMES: Readonly<Record<string, Pick<MailServer, 'security' | 'port'>>> = {
  'smtp:': { security: 'starttls', port: 587 },
  'smtps:': { security: 'tls', port: 465 },
  'smtp+insecure:': { security: 'none', port: 25 },
};

function readSender(text: string): MailServer['from'] {
  const [, name = '', written = text.trim()] = /^"?([^<>\p{Cc}]*?)"?\s*<(.*)>$/u.exec(text.trim()) ?? [];
  const address = readMailAddress(written);
  if (address) return { name, address };
  const message = `A mail server needs the sender's address, such as "Shop <shop@example.com>", not ${quote(text)}.`;
  throw invalidArgument(message, 'The command takes it from --mail-from or MODELWRIGHT_MAIL_FROM.');
}

function readRecipient(entry: string): (address: string) => boolean {
  const domain = /^(\*\.|\*?@)?([^@]*)$/.exec(entry);
  const example = readMailAddress(domain ? `x@${domain[2]}` : entry)?.toLowerCase();
  if (!example)
    throw invalidArgument(
      `${quote(entry)} names no recipients.`,
      'Write ann@example.com, example.com or *.example.com.',
    );
  if (!domain) return (address) => address.toLowerCase() === example;
  const ending = (domain[1] === '*.' ? '.' : '@') + example.slice('x@'.length);
  return (address) => address.endsWith(ending);
}

export function checkMail({ url: text, from, user, password, allowRecipients, ca }: MailSettings): MailServer {
  const url = /^[\w+]+:\/\/[^@/?#]+\/?$/.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const scheme = url && SCHEMES[url.protocol];
  // The URL is not repeated, because a wrong one may hold a password.
  if (!scheme) {
    throw invalidArgument(
      'The mail server must be smtp://HOST[:PORT], smtps://HOST[:PORT] or smtp+insecure://HOST[:PORT], with no user or password.',
      'The command reads those from MODELWRIGHT_SMTP_USER and MODELWRIGHT_SMTP_PASSWORD.',
    );
  }
  if (!user !== !password) throw invalidArgument('The mail server needs both a user and a password, or neither.');
  const recipients = allowRecipients?.map(readRecipient);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || scheme.port,
    security: scheme.security,
    from: readSender(from),
    user,
    password,
    ca,
    allows: (address) => recipients?.some((matches) => matches(address)) ?? true,
  };
}
