import { html } from 'hono/html';
import { ModelwrightError } from '../../common/errors.js';
import type { Domain } from '../../mdl/model/domain.js';
import { servedServices } from '../../mdl/published/bind-service.js';
import type { BoundService } from '../../mdl/published/bound.js';
import { printPath } from '../../mdl/published/paths.js';
import { SANDBOX } from '../files/download.js';
import { Refused } from '../files/refusal.js';
import { type HttpContext, json, wrongMethod } from '../responses.js';
import { isRead } from './call-operation.js';
import { guestOf, identify, mayCall } from './callers.js';
import type { RestHost } from './host.js';
import { describeService } from './openapi.js';
import type { Incoming } from './request.js';

export const DOCS_SEGMENT = 'rest-doc';

type Address = Pick<Incoming, 'url' | 'parts'>;

const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

const descriptionPath = ({ base }: BoundService): string => `/${DOCS_SEGMENT}${printPath(base)}/openapi.json`;

function sectionOf(service: BoundService, baseUrl: string): unknown {
  const lines = service.operations.flatMap(({ kind, method, segments }) =>
    kind === 'broken' ? [] : html`<li><code>${method} ${printPath(segments)}</code></li>`,
  );
  return html`<h2>${service.title} ${service.version}</h2>
<p>${service.element.documentation} <a href="${baseUrl + descriptionPath(service)}">OpenAPI description</a></p>
<ul>${lines}</ul>`;
}

async function index(host: RestHost, c: HttpContext, address: Address): Promise<Response> {
  const caller = await identify(host, c, undefined, address).then(
    (identity) => identity.caller,
    (error: unknown) => {
      if (error instanceof Refused) return guestOf(host, c);
      throw error;
    },
  );
  const services = await host.serving.runtime.read(caller, (session) =>
    servedServices(session.schema.domain).filter((service) => mayCall(session, service)),
  );
  const page = html`<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark"><title>REST services</title></head>
<body style="font-family: system-ui; max-width: 50rem; margin: 2rem auto; padding: 0 1rem"><main>
<h1>REST services</h1>
${services.map((service) => sectionOf(service, host.baseOf(c)))}
<p>This lists the services that you may call. ${caller.kind === 'guest' && 'To see yours, sign in or send a key.'}</p>
</main></body>
</html>
`;
  // With its origin, its links keep the session.
  const policy = SANDBOX['content-security-policy'].replace('sandbox', 'sandbox allow-same-origin');
  return new Response(String(page), {
    headers: { ...HEADERS, 'content-type': 'text/html; charset=utf-8', 'content-security-policy': policy },
  });
}

/** `/rest-doc/`, and each service's `openapi.json` under it. */
export async function answerDocs(host: RestHost, c: HttpContext, domain: Domain, address: Address): Promise<Response> {
  if (!isRead(c.req.method)) return wrongMethod('GET');
  if (address.parts.length === 1) return index(host, c, address);
  const path = `/${address.parts.join('/')}`;
  const service = servedServices(domain).find((one) => descriptionPath(one) === path);
  // Someone who has signed in may read it, even if the service itself takes no session.
  const lookedFor = service && { ...service, authentication: { ...service.authentication, takesSession: true } };
  const { caller } = await identify(host, c, lookedFor, address);
  if (!service || !(await host.serving.runtime.read(caller, (session) => mayCall(session, service))))
    throw new ModelwrightError('NOT_FOUND', `No service that you may call is described here. See /${DOCS_SEGMENT}/.`);
  return json(describeService(domain, service, host.baseOf(c)), 200, HEADERS);
}
