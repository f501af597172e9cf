import type { CallContext } from '../../tools/context.js';
import type { HttpContext } from '../responses.js';

/** A route for callers who have passed the guards. `body` is the request's JSON, if it has any. */
export interface GuardedRoute {
  readonly methods: readonly string[];
  /** Whether it also accepts the content type that curl sends by default. */
  readonly isForScripts?: boolean;
  handle(c: HttpContext, body: unknown, context: CallContext): Promise<Response> | Response;
}
