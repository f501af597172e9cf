import { SYSTEM } from '../../core/index.js';
import type { HttpContext } from '../responses.js';
import type { RestHost } from './host.js';
import type { PublishedRoutes } from './routes.js';

/**
 * Returns the handler of the model's REST services, which gives undefined for an address that is none of theirs. The rest of
 * this folder is loaded only once a model has a service.
 */
export function publishedServices(host: RestHost): (c: HttpContext) => Promise<Response | undefined> {
  let routes: Promise<PublishedRoutes> | undefined;
  return async (c) => {
    const domain = await host.serving.runtime.read(SYSTEM, ({ schema }) => schema.domain);
    if (domain.model.all('published rest service').length === 0) return undefined;
    routes ??= import('./routes.js').then(({ PublishedRoutes }) => new PublishedRoutes(host));
    return (await routes).handle(c, domain);
  };
}
