import { domainToASCII } from 'node:url';

const ADDRESS = /^([\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~.-]{1,64})@([\p{L}\p{M}\p{N}.-]{1,253})$/u;
const DOMAIN = /^[a-z\d-]+(\.[a-z\d-]+)*$/;

/** One plain address, with its domain in lower case and in Punycode. Undefined for any other text. */
export function readMailAddress(text: string): string | undefined {
  const [, local, name = ''] = ADDRESS.exec(text) ?? [];
  const domain = domainToASCII(name);
  return local && DOMAIN.test(domain) ? `${local}@${domain}` : undefined;
}
