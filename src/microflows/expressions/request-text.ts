import { ExpressionError } from '../../core/index.js';
import type { RequestEncoding } from '../../mdl/microflow/bind-rest-request.js';
import { dateJson, isNumber, type MicroflowValue, toBig } from '../../objects/index.js';
import { checkTextLength } from './limits.js';

// The functions that `send rest request` is bound to. No script can call them.

const inAddress = (text: string): string => encodeURIComponent(text.toWellFormed());

function plainText(value: MicroflowValue): string {
  if (value instanceof Date) return dateJson(value);
  return isNumber(value) ? toBig(value).toFixed() : String(value ?? '');
}

function requestValue(encoding: RequestEncoding, value: MicroflowValue): string {
  const text = plainText(value);
  switch (encoding) {
    case 'plain':
      return text;
    case 'segment':
      // Without it, a request for one item would address them all.
      if (text === '') throw new ExpressionError("A value in the request's path is empty.");
      return inAddress(text);
    case 'form':
      return inAddress(text);
    case 'json-text':
      return JSON.stringify(text).slice(1, -1);
    case 'json-value':
      return value === null ? 'null' : isNumber(value) || typeof value === 'boolean' ? text : JSON.stringify(text);
    case 'xml':
      return text.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
  }
}

function requestText(...parts: string[]): string {
  checkTextLength(parts.reduce((sum, { length }) => sum + length, 0));
  return parts.join('');
}

/** `query` has each key, and then its value. An empty value is left out. */
function requestUrl(base: string, path: string, ...query: string[]): string {
  // These segments cannot be escaped: an address parser resolves %2E too.
  if (/(^|\/)(\.|%2e){1,2}(\/|$)/i.test(path.split('?')[0] ?? ''))
    throw new ExpressionError('A part of the request\'s path is "." or "..", which would lead to another address.');
  const [root = '', own] = base.split(/\?(.*)/s);
  const address = /^(\?|$)/.test(path) ? root + path : `${root.replace(/\/$/, '')}/${path.replace(/^\//, '')}`;
  const pairs = query.flatMap((value, index) =>
    index % 2 === 1 && value !== '' ? `${inAddress(query[index - 1] ?? '')}=${inAddress(value)}` : [],
  );
  const search = [own, ...pairs].filter(Boolean).join('&');
  return search ? `${address}${address.includes('?') ? '&' : '?'}${search}` : address;
}

export const REQUEST_FUNCTIONS = { requestValue, requestText, requestUrl };
