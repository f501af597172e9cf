import { LIMITS, overLimit } from '../../common/limits.js';
import { isSameSecret } from '../../sign-in/secrets.js';
import { readChunks } from '../guards/body.js';
import { isFromOwnPage } from '../guards/origin.js';
import { type HttpContext, refusal } from '../responses.js';
import type { Site } from './site.js';
import { formPage, type Html, hidden, html, notice, rootOf } from './template.js';

const TOKEN_FIELD = 'csrf';

/** Call it for each request that a cookie authenticates and that may change something, unless `readForm` reads it. */
export const refuseForged = (site: Site, c: HttpContext): Response | undefined =>
  isFromOwnPage(c, site.host.baseOf(c))
    ? undefined
    : refusal(403, { code: 'FORBIDDEN', message: 'The request came from a page of another site.' });

const tokenOf = (site: Site, c: HttpContext): string =>
  site.key.sign('form', site.browserSecret(c), site.cookie(c, 'session') ?? '');

/** Every form that is posted needs this. It holds for one browser and one session. */
export const tokenField = (site: Site, c: HttpContext): Html => hidden(TOKEN_FIELD, tokenOf(site, c));

/** The text of a small body. */
export async function readText({ req, env }: HttpContext): Promise<string | Response> {
  let size = 0;
  const count = (bytes: number): Response | undefined => {
    size += bytes;
    if (size <= LIMITS.smallBodyBytes) return undefined;
    return refusal(413, overLimit('The form has too many bytes', LIMITS.smallBodyBytes).toJSON());
  };
  const bytes = env.body ?? (await readChunks(req.raw, count));
  return bytes instanceof Uint8Array ? new TextDecoder().decode(bytes) : bytes;
}

/** The fields of a small form, with no check of where it came from. */
export async function readFields(c: HttpContext): Promise<URLSearchParams | Response> {
  const text = await readText(c);
  return typeof text === 'string' ? new URLSearchParams(text) : text;
}

/** The fields of a form that this server gave to this browser, or else a page that refuses it. */
export async function readForm(site: Site, c: HttpContext): Promise<URLSearchParams | Response> {
  const fields = await readFields(c);
  if (!(fields instanceof URLSearchParams)) return fields;
  if (isFromOwnPage(c, site.host.baseOf(c)) && isSameSecret(fields.get(TOKEN_FIELD) ?? '', tokenOf(site, c)))
    return fields;
  const reason =
    'The form is out of date or came from another site, or your browser refuses cookies. Nothing was done.';
  const body = html`${notice('danger', reason)}<p><a href="${rootOf(c)}">Start again</a></p>`;
  return formPage(c, { title: 'Please try again', status: 403, body });
}
