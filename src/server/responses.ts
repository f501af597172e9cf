import type { IncomingMessage } from 'node:http';
import type { Context } from 'hono';
import type { ErrorBody } from '../common/errors.js';

/** What the owner of the socket knows of a request. A host application may know none of it. */
export interface Arrival {
  /** The address of the connection's other end. */
  readonly peer?: string;
  /** The whole body, if it is small and has been taken from the request already. */
  readonly body?: Uint8Array | null;
  readonly incoming?: IncomingMessage;
  /** Set by a route that watches the body's progress itself. It lifts the limit on the time for the whole request. */
  mayTakeLong?: boolean;
  /** Set for a request to a route for programs, from a page of another origin that the owner has named. */
  isCrossOrigin?: boolean;
}

export interface Environment {
  Bindings: Arrival;
}

export type HttpContext = Context<Environment>;

export const json = (value: unknown, status = 200, headers: Record<string, string> = {}): Response =>
  new Response(JSON.stringify(value), { status, headers: { 'content-type': 'application/json', ...headers } });

export const refusal = (httpStatus: number, error: ErrorBody, headers?: Record<string, string>): Response =>
  json({ success: false, error: { ...error, httpStatus } }, httpStatus, headers);

export const protocolError = (status: number, code: number, message: string): Response =>
  json({ jsonrpc: '2.0', error: { code, message }, id: null }, status);

export const wrongMethod = (allow: string, message = `This route takes ${allow}.`): Response =>
  refusal(405, { code: 'METHOD_NOT_ALLOWED', message }, { allow });

export const tooBusy = (): Response =>
  refusal(503, { code: 'BUSY', message: 'The server has too many calls under way.' }, { 'retry-after': '1' });

/** The header's specification quotes its value, and most clients do not. */
export const idempotencyKeyOf = ({ req }: HttpContext): string | undefined =>
  req.header('idempotency-key')?.replace(/^"(.*)"$/, '$1');

/** The HTTP status of the errors that mean the same on every plain route. */
export const COMMON_STATUS: Readonly<Record<string, number>> = {
  INVALID_ARGUMENT: 400,
  FORBIDDEN: 403,
  READ_ONLY: 403,
  NOT_FOUND: 404,
  CANCELLED: 408,
  CONFLICT: 409,
  RATE_LIMITED: 429,
  BUSY: 503,
  OUTCOME_UNKNOWN: 503,
};
