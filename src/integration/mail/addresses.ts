import parseAddresses from 'nodemailer/lib/addressparser';
import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { readMailAddress } from '../../common/mail-address.js';
import { quote } from '../../common/text.js';
import { DELIVERY_LIMITS } from '../delivery-limits.js';

export interface Mailbox {
  readonly name: string;
  readonly address: string;
}

/** A header is one line. */
export const oneLine = (text: string): string => text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ').trim();

/** Reads `a@example.com; Ann <b@example.com>, …`. Without `mayShow`, an error does not repeat the text. */
export function readMailboxes(field: string, text: string, mayShow: boolean): Mailbox[] {
  if (text.length > DELIVERY_LIMITS.addressCharacters)
    throw overLimit(`${field} has too many characters`, DELIVERY_LIMITS.addressCharacters);
  const refuse = (what: string): ModelwrightError =>
    new ModelwrightError('INVALID_ARGUMENT', `${field} holds ${what}${mayShow ? `: ${quote(text)}` : ''}.`, {
      hint: 'Write ann@example.com or Ann <ann@example.com>, with a comma or a semicolon between several.',
    });
  if (/\p{Cc}/u.test(text.trim())) throw refuse('a line break or another control character');
  return parseAddresses(text.trim(), { flatten: true }).map(({ name, address: written }) => {
    const address = readMailAddress(written);
    // The parser takes the second of two addresses with only a space between them for a name.
    const hasLostAddress = name.includes('@') && !text.includes(`<${written}>`);
    if (!address || hasLostAddress) throw refuse('something that is no mail address');
    return { name, address };
  });
}

export const printMailbox = ({ name, address }: Mailbox): string => (name ? `${name} <${address}>` : address);

export const domainOf = (address: string): string => address.slice(address.lastIndexOf('@') + 1);
