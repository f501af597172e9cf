import { fillPlaceholders, hasPlaceholder } from '../../common/secrets/placeholders.js';
import { isObject } from '../../common/text.js';
import { mapValues, type PlainObject } from '../values.js';
import type { FlowRun } from './flow-run.js';

function holdsPlaceholder(value: unknown): boolean {
  if (typeof value === 'string') return hasPlaceholder(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsPlaceholder);
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  return isObject(value) ? mapValues(value, (item) => mapTexts(item, change)) : value;
}

/**
 * Fills the secrets into settings from the model. A secret that is not set fails only the flows that read its setting.
 * The others get a marker, which fails if it is sent in a request.
 */
export function withSecrets(run: FlowRun, settings: PlainObject, isNeeded: (key: string) => boolean): PlainObject {
  if (!holdsPlaceholder(settings)) return settings;
  const { secrets } = run.shared;
  return mapValues(settings, (value, key) =>
    mapTexts(value, (text) =>
      fillPlaceholders(text, (name) => (secrets.isSet(name) || isNeeded(key) ? run.secret(name) : secrets.mark(name))),
    ),
  );
}

/** Fills secrets into code, escaped so that they stay text in JavaScript strings, JSON and double-quoted YAML. */
export const withSecretsInCode = (run: FlowRun, code: string): string =>
  fillPlaceholders(code, (name) =>
    run
      .secret(name)
      .replace(/["'`$\\\p{Cc}\u2028\u2029]/gu, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
