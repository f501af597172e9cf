import * as z from 'zod';
import { LATEST_MS } from '../common/calendar.js';
import { LIMITS } from '../common/limits.js';
import type { NewKey } from '../identity/index.js';
import { parseArguments } from './arguments.js';
import { argumentsOf } from './tool.js';

/** Seconds since 1970 stay below this until the year 5138, and milliseconds passed it in 1973. */
const LARGEST_SECONDS = 1e11;

const text = z
  .string()
  .max(LIMITS.nameLength)
  .refine((value) => value.isWellFormed() && !value.includes('\0'), 'is not plain text');

const input = argumentsOf({
  name: text.optional(),
  user: text.optional(),
  scopes: z.array(z.string()).optional(),
  expires_at: z.union([z.string(), z.number().min(0).max(LATEST_MS)]).nullish(),
});

/** The body of `POST /api/v1/keys`. */
export function readKeyRequest(body: unknown): Partial<NewKey> {
  const {
    expires_at: expiry,
    name = 'API Key',
    ...request
  } = parseArguments({ input }, body) as z.output<typeof input>;
  const expires =
    typeof expiry === 'number' ? new Date(expiry < LARGEST_SECONDS ? expiry * 1000 : expiry).toISOString() : expiry;
  return { ...request, name, expires: expires ?? undefined };
}
