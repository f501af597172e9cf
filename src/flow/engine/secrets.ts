import { fillPlaceholders, hasPlaceholder, toSecretName } from '../../common/secrets/placeholders.js';
import { isObject } from '../../common/text.js';
import { type Bag, mapValues } from '../values.js';
import type { FlowRun } from './flow-run.js';

/** The name in `secret("NAME")`, which may be given as its environment variable. */
export const calledName = (name: string): string => toSecretName(name).replace(/^MODELWRIGHT_SECRET_/, '');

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
 * Settings of the model's own, with their secrets. One that is not set stops only the flows that need its key. For the
 * others it is a mark, which fails in a request.
 */
export function withSecrets(run: FlowRun, settings: Bag, isNeeded: (key: string) => boolean): Bag {
  if (!holdsPlaceholder(settings)) return settings;
  const { secrets } = run.shared;
  return mapValues(settings, (value, key) =>
    mapTexts(value, (text) =>
      fillPlaceholders(text, (name) => (secrets.isSet(name) || isNeeded(key) ? run.secret(name) : secrets.mark(name))),
    ),
  );
}

/** A value stays text in any quotes of JavaScript, in JSON, and in YAML's double quotes. */
export const withSecretsInCode = (run: FlowRun, code: string): string =>
  fillPlaceholders(code, (name) =>
    run
      .secret(name)
      .replace(/["'`$\\\p{Cc}\u2028\u2029]/gu, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
