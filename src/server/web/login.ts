import { SYSTEM } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import { type Account, accountById, isWithoutSignIn } from '../../sign-in/accounts.js';
import { secondFactorOf, useCode } from '../../sign-in/second-factor.js';
import type { HttpContext } from '../responses.js';
import { readForm, refuseForged, tokenField } from './forgery.js';
import { baseOfLinks, mountForgotPassword } from './forgot-password.js';
import { type Outcome, orRefusal, refused, showOutcome } from './outcome.js';
import { field, formPage, hidden, html, redirect, rootOf } from './template.js';
import { makeTicket, readTicket } from './tickets.js';
import type { Web } from './web.js';

const NO_USERS =
  'This application has security off, or no users yet. Its owner opens it with a link from "modelwright user owner-link". For browser tests, serve it with --insecure-local.';

const USE_PROVIDER = refused('Sign in through your provider, and not with a password.', 403);
export const WRONG_CODE = refused('The code is wrong, or has been used.', 401);

/** Sends the browser to the sign-in page, which leads back to the address of this request. */
export function redirectToLogin(c: HttpContext): Response {
  const { pathname, search } = new URL(c.req.url);
  const next = (pathname + search).slice(1);
  return redirect(`${rootOf(c)}login.html${next && `?${new URLSearchParams({ next })}`}`);
}

/** Whatever `next` holds, the result is under the application's root. */
export function returnAddress(c: HttpContext, next = c.req.query('next') ?? ''): string {
  const url = new URL(`http://root/${next.replace(/^\/+/, '')}`);
  return rootOf(c) + url.pathname.replace(/^\/+/, '') + url.search + url.hash;
}

export function loginPage(web: Web, c: HttpContext, name: string, outcome?: Outcome): Response {
  const { site, sso } = web;
  const { search } = new URL(c.req.url);
  const link =
    sso && html`<p><a class="btn btn-primary" id="ssoButton" href="sso${search}">Sign in with ${sso.name}</a></p>`;
  const form = html`<form method="post" action="login.html${search}" id="loginForm">${tokenField(site, c)}
${field('usernameInput', 'User name', html`name="username" value="${name}" autocomplete="username" autocapitalize="none" spellcheck="false" required ${!name && 'autofocus'}`)}
${field('passwordInput', 'Password', html`name="password" type="password" autocomplete="current-password" required ${name && 'autofocus'}`)}
<button class="btn btn-${sso ? 'default' : 'primary'}" id="loginButton" type="submit">Sign in</button>
</form>${baseOfLinks(web, c) !== undefined && html`<p><a id="forgotLink" href="forgot-password">Forgot your password?</a></p>`}`;
  const body = html`<div id="loginMessage">${showOutcome(outcome)}</div>${link}${!sso?.isOnly && form}`;
  return formPage(c, { title: 'Sign in', body, status: outcome?.status });
}

export function codePage({ site }: Web, c: HttpContext, ticket: string, outcome?: Outcome): Response {
  const body = html`${showOutcome(outcome)}
<p>Enter the code from your authenticator app, or one of your recovery codes.</p>
<form method="post">${tokenField(site, c)}${hidden('ticket', ticket)}
${field('codeInput', 'Code', html`name="code" autocomplete="one-time-code" autocapitalize="none" spellcheck="false" required autofocus`)}
<button class="btn btn-primary" id="codeButton" type="submit">Continue</button>
</form>`;
  return formPage(c, { title: 'Sign in', body, status: outcome?.status });
}

/** Undefined if the account has changed since its password was checked, or if `confirm` refuses. */
async function enter(
  { visitors, passwords }: Web,
  c: HttpContext,
  account: Account,
  confirm: (session: Session) => Promise<boolean>,
): Promise<Response | undefined> {
  const isIn = await visitors.startSession(c, {
    userId: account.id,
    confirm: async (session) =>
      (await accountById(session, account.id))?.passwordHash === account.passwordHash && confirm(session),
  });
  if (!isIn) return undefined;
  passwords.rememberDevice(c, account);
  return redirect(returnAddress(c));
}

async function submitPassword(web: Web, c: HttpContext, form: URLSearchParams): Promise<Response> {
  const { site, passwords, sso } = web;
  const name = form.get('username') ?? '';
  const again = (outcome: Outcome): Response => loginPage(web, c, name, outcome);
  return orRefusal(again, async () => {
    const account = await passwords.check(c, name, form.get('password') ?? '');
    if (!account) return again(refused('The name or the password is wrong.', 401));
    if (sso && (await site.host.serving.runtime.read(SYSTEM, (session) => sso.isRequiredFor(session, account.id))))
      return again(USE_PROVIDER);
    const entered = await enter(web, c, account, async (session) => !(await secondFactorOf(session, account.id)));
    return entered ?? codePage(web, c, makeTicket(site, c, 'code', [account.id, passwords.versionOf(account)]));
  });
}

async function submitCode(web: Web, c: HttpContext, form: URLSearchParams): Promise<Response> {
  const { site, passwords } = web;
  const [id, version] = readTicket(site, c, 'code', form.get('ticket')) ?? [];
  const account = id ? await site.host.serving.runtime.read(SYSTEM, (session) => accountById(session, id)) : undefined;
  if (!account?.maySignIn || passwords.versionOf(account) !== version)
    return loginPage(web, c, '', refused('That took too long. Please sign in again.', 401));
  const again = (outcome: Outcome): Response => codePage(web, c, form.get('ticket') ?? '', outcome);
  return orRefusal(again, async () => {
    const entered = await enter(web, c, account, (session) =>
      useCode(session, site.key, account, form.get('code') ?? ''),
    );
    return entered ?? again(WRONG_CODE);
  });
}

export function mountLogin(web: Web): void {
  const { site, visitors } = web;
  mountForgotPassword(web);
  site.route('/login.html', {
    async GET(c) {
      const isEmpty = !web.sso && site.isLocal(c) && (await site.host.serving.runtime.read(SYSTEM, isWithoutSignIn));
      return loginPage(web, c, '', isEmpty ? { kind: 'info', text: NO_USERS } : undefined);
    },
    async POST(c) {
      if (web.sso?.isOnly) return loginPage(web, c, '', USE_PROVIDER);
      const form = await readForm(site, c);
      if (!(form instanceof URLSearchParams)) return form;
      return (form.has('ticket') ? submitCode : submitPassword)(web, c, form);
    },
  });
  site.route('/logout', {
    async POST(c) {
      const forged = refuseForged(site, c);
      if (forged) return forged;
      await visitors.signOut(c);
      return redirect(`${rootOf(c)}login.html`);
    },
  });
}
