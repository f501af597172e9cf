import { LIMITS } from '../../common/limits.js';
import { SYSTEM } from '../../core/index.js';
import { SIGN_IN_LIMITS } from '../../sign-in/limits.js';
import { passwordCounter, useAllowance } from '../../sign-in/throttle.js';
import type { HttpContext } from '../responses.js';
import { readForm, tokenField } from './forgery.js';
import { type Outcome, refused, showOutcome } from './outcome.js';
import { field, formPage, html, redirect } from './template.js';
import type { Web } from './web.js';

const SENT: Outcome = {
  kind: 'success',
  text: 'If that account has a password and a mail address, a link is on its way. It works for an hour.',
};
const TOO_MANY = refused('Too many links have been asked for from here. Try again later.', 429);

/** Where the links lead. Undefined if the server cannot mail one, or does not know where people reach it. */
export function baseOfLinks({ site, sso }: Web, c: HttpContext): string | undefined {
  const { serving, options, ownUrl } = site.host;
  const mayMail = serving.runtime.settings.mail && !serving.dispatcher.readOnly && !sso?.isOnly;
  return mayMail && (options.publicUrl || site.isLocal(c)) ? ownUrl : undefined;
}

function forgotPage({ site }: Web, c: HttpContext, outcome?: Outcome): Response {
  const form = html`<p>We will mail you a link at which you can choose a new password.</p>
<form method="post" action="forgot-password">${tokenField(site, c)}
${field('usernameInput', 'User name or mail address', html`name="username" autocomplete="username" autocapitalize="none" spellcheck="false" required autofocus`)}
<button class="btn btn-primary" id="sendLinkButton" type="submit">Send the link</button>
</form>`;
  const body = html`${showOutcome(outcome)}${!outcome && form}<p><a href="login.html">Back to sign-in</a></p>`;
  return formPage(c, { title: 'Forgot your password?', body, status: outcome?.status });
}

async function requestLink(web: Web, c: HttpContext, baseUrl: string): Promise<Response> {
  const { site } = web;
  const form = await readForm(site, c);
  if (!(form instanceof URLSearchParams)) return form;
  const typed = (form.get('username') ?? '')
    .replaceAll('\0', ' ')
    .trim()
    .slice(0, 2 * LIMITS.nameLength);
  const counter = passwordCounter(site.key, SIGN_IN_LIMITS.linkRequests, 'link requests', site.host.clientOf(c));
  const { requestPasswordLink } = await import('../../integration/mail/password-links.js');
  const outcome = await site.changeRecords(SYSTEM, async (session) => {
    if (!(await useAllowance(session, [counter]))) return TOO_MANY;
    await requestPasswordLink(session, baseUrl, typed);
    return SENT;
  });
  return forgotPage(web, c, outcome);
}

export function mountForgotPassword(web: Web): void {
  if (!web.site.host.serving.runtime.settings.mail) return;
  const ifOffered = (handle: (c: HttpContext, baseUrl: string) => Response | Promise<Response>) => (c: HttpContext) => {
    const baseUrl = baseOfLinks(web, c);
    return baseUrl ? handle(c, baseUrl) : redirect('login.html');
  };
  web.site.route('/forgot-password', {
    GET: ifOffered((c) => forgotPage(web, c)),
    POST: ifOffered((c, baseUrl) => requestLink(web, c, baseUrl)),
  });
}
