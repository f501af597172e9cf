import type { Caller } from '../../core/index.js';
import type { FileRoutes } from '../files/route.js';
import type { Authenticate } from '../guards/authenticate.js';
import type { BodyReader } from '../guards/body.js';
import type { Serving } from '../mcp.js';
import type { HttpContext } from '../responses.js';

/** What the HTTP server lends to the published services. */
export interface RestHost {
  readonly serving: Serving;
  readonly bodies: BodyReader;
  readonly authenticate: Authenticate;
  /** Under `--web`: whose session the request's cookies name. */
  readonly visitors?: { identify(c: HttpContext): Promise<Caller | undefined> };
  files(): Promise<FileRoutes>;
  baseOf(c: HttpContext): string;
  clientOf(c: HttpContext): string;
}
