import { ModelwrightError } from '../../common/errors.js';
import { COMMON_STATUS, refusal } from '../responses.js';

const STATUS: Readonly<Record<string, number>> = {
  ...COMMON_STATUS,
  LIMIT_EXCEEDED: 413,
  NOT_CONFIGURED: 503,
};

/** Ends a request with this response, from wherever its handling has got to. */
export class Refused extends Error {
  constructor(readonly response: Response) {
    super('The request was refused');
  }
}

export function responseTo(error: unknown): Response {
  if (error instanceof Refused) return error.response;
  // The caller may not be authenticated, so the server's own handler keeps a failure of storage to itself.
  if (!(error instanceof ModelwrightError) || error.code === 'STORAGE_ERROR') throw error;
  // What is left are the refusals of validation rules and event handlers.
  const status = STATUS[error.code] ?? 422;
  return refusal(status, error.toJSON(), status === 429 || status === 503 ? { 'retry-after': '1' } : {});
}
