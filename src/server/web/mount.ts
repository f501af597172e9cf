import { ModelwrightError } from '../../common/errors.js';
import { SignInKey } from '../../sign-in/secrets.js';
import type { Serving } from '../mcp.js';
import type { SsoOptions } from '../options.js';
import { mountAccount } from './account/account.js';
import { mountAppearance } from './appearance.js';
import { Bundle } from './bundle.js';
import { mountConsole } from './console.js';
import { mountFiles } from './files.js';
import { mountLinks } from './links.js';
import { mountLogin } from './login.js';
import { mountOAuth } from './oauth/mount.js';
import { mountPages } from './page-route.js';
import { PasswordCheck } from './password-check.js';
import { mountShell } from './shell.js';
import { type Host, Site } from './site.js';
import { Visitors } from './visitors.js';
import type { Web } from './web.js';

export type MountWeb = (host: Host) => Visitors;

/** Returns the function that adds all the routes of `--web`. Only this file is loaded from outside its folder. */
export async function prepareWeb(serving: Serving, ssoOptions: SsoOptions | undefined): Promise<MountWeb> {
  const { runtime } = serving;
  if (runtime.isMirror) {
    throw new ModelwrightError('READ_ONLY', 'Only a workspace can be served as a web application.', {
      hint: 'Bring the project into one with "modelwright import".',
    });
  }
  const key = await SignInKey.read(runtime.database);
  const bundle = await Bundle.open();
  const sso = ssoOptions && (await (await import('./sso/single-sign-on.js')).SingleSignOn.prepare(serving, ssoOptions));
  return (host) => {
    const site = new Site(host, key);
    bundle.mount(site);
    const web: Web = {
      site,
      visitors: new Visitors(site),
      passwords: new PasswordCheck(site),
      sso,
      accountSections: [],
    };
    mountAppearance(web);
    mountLogin(web);
    sso?.mount(web);
    mountLinks(web);
    mountFiles(web);
    mountAccount(web);
    mountOAuth(web);
    mountConsole(web);
    mountPages(web);
    mountShell(web, bundle);
    return web.visitors;
  };
}
