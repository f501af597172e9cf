import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import type { Caller } from '../../core/index.js';
import { withoutLocation } from '../../microflows/index.js';
import { Refused } from '../files/refusal.js';
import { COMMON_STATUS, refusal } from '../responses.js';

/** Any other error is the application's, and gives 500. */
const STATUS: Readonly<Record<string, number>> = {
  ...COMMON_STATUS,
  DELETE_PREVENTED: 409,
  DUPLICATE_VALUE: 409,
  IDEMPOTENCY_KEY_REUSED: 422,
  VALIDATION_ERROR: 422,
  UNSUPPORTED: 501,
};

/** Only the owner is told where in the model an error arose, and a stranger nothing of the application's own failures. */
export function responseTo(error: unknown, caller: Caller | undefined, service: string): Response {
  if (error instanceof Refused) return error.response;
  // The server's own handler logs a bug, and keeps a failure of storage to itself.
  if (!(error instanceof ModelwrightError) || error.code === 'STORAGE_ERROR') throw error;
  const { code } = error;
  const status = STATUS[code] ?? 500;
  const isFailure = status === 500 || status === 501;
  if (isFailure) log(`A call of ${service} failed: ${error.message}`, { level: 'warn' });
  const { message, hint } = caller?.kind === 'owner' ? error : withoutLocation(error);
  const mayKnow = !isFailure || caller?.kind === 'owner' || caller?.kind === 'user';
  const body = mayKnow
    ? { code, message, hint }
    : { code, message: "The operation failed. The server's log says why." };
  return refusal(status, body, status === 429 || status === 503 ? { 'retry-after': '1' } : {});
}
