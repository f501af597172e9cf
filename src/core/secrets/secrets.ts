import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { InvalidValue, readScalar } from '../../common/scalar.js';
import { isCredentialName } from '../../common/secrets/credential-names.js';
import { replaceInValue } from '../../common/secrets/find-credentials.js';
import { isDistinctive, Scrubber } from '../../common/secrets/scrub.js';
import type { Connection } from '../../storage/database.js';
import { readSecretVersions, type SecretVersion } from '../../workspace/secrets.js';
import { cannotRun } from '../failures.js';
import { SECRET_LIMITS } from './limits.js';

export const SECRET_VARIABLE = 'MODELWRIGHT_SECRET_';
export const CONSTANT_VARIABLE = 'MODELWRIGHT_CONSTANT_';

export interface Secret {
  readonly value: string;
  readonly hosts?: readonly string[];
}

export const howToSet = (name: string): string =>
  `The owner sets it with "modelwright secret set ${name}", or in ${SECRET_VARIABLE}${name}.`;

export const notSet = (name: string): ModelwrightError =>
  new ModelwrightError('UNKNOWN_SECRET', `The secret ${name} is not set.`, { hint: howToSet(name) });

/** Refuses what one of the engines could not give back as it was. */
export function requireValue(name: string, value: string): string {
  const label = `The value of the secret ${name}`;
  if (value.length > SECRET_LIMITS.characters) throw overLimit(`${label} is too long`, SECRET_LIMITS.characters);
  if (value.trim() === '') throw new ModelwrightError('INVALID_ARGUMENT', `${label} is empty.`);
  if (readScalar('text', value) instanceof InvalidValue)
    throw new ModelwrightError('INVALID_ARGUMENT', `${label} must be text. Encode binary data as Base64.`);
  return value;
}

const splitHosts = (text = ''): string[] => text.split(/[\s,]+/).filter(Boolean);

/** By name, the variables that start with the prefix and are not empty. */
export function variablesWith(prefix: string): Map<string, string> {
  const names = Object.keys(process.env).filter((name) => name.startsWith(prefix) && process.env[name]);
  return new Map(names.map((name) => [name.slice(prefix.length), process.env[name] ?? '']));
}

export const secretsInEnvironment = (): [name: string, value: string][] =>
  [...variablesWith(SECRET_VARIABLE)].filter(([name]) => !name.endsWith('_HOSTS'));

function credentialsInConstants(): string[] {
  const values: string[] = [];
  for (const [name, text] of variablesWith(CONSTANT_VARIABLE)) {
    if (isCredentialName(name) || /(API|ACCESS|SECRET|PRIVATE)KEY$/.test(name)) values.push(text);
    else replaceInValue(text, '', ({ value }) => String(values.push(value)));
  }
  return values;
}

/** The secrets of one version of the workspace, under those of the environment. */
export class Secrets {
  readonly #versions: readonly SecretVersion[];
  readonly #current: ReadonlyMap<string, SecretVersion>;

  /** Oldest first. */
  constructor(versions: readonly SecretVersion[] = []) {
    this.#versions = versions;
    this.#current = new Map(versions.map((version) => [version.name, version]));
  }

  static async read(tx: Connection): Promise<Secrets> {
    return new Secrets(await readSecretVersions(tx));
  }

  /** The secret as the workspace stores it, whatever the environment says. */
  stored(name: string): SecretVersion | undefined {
    return this.#current.get(name);
  }

  hasHeld(name: string, value: string): boolean {
    return this.#versions.some((version) => version.name === name && version.value === value);
  }

  storedNames(): string[] {
    return [...this.#current.values()].flatMap(({ name, value }) => (value === undefined ? [] : [name]));
  }

  hostsOf(name: string): string[] {
    return splitHosts(process.env[`${SECRET_VARIABLE}${name}_HOSTS`]?.trim() || this.stored(name)?.hosts);
  }

  find(name: string): Secret | undefined {
    const value = process.env[SECRET_VARIABLE + name] || this.stored(name)?.value;
    if (!value) return undefined;
    const hosts = this.hostsOf(name);
    return { value, ...(hosts.length > 0 && { hosts }) };
  }

  require(name: string): Secret {
    const secret = this.find(name);
    if (!secret) throw cannotRun(notSet(name));
    return secret;
  }

  /** The value for a place that stores or shows it. No list of allowed hosts can be enforced there. */
  plainValue(name: string): string {
    const { value, hosts } = this.require(name);
    if (!hosts) return value;
    const message = `The secret ${name} is bound to hosts, so it can only be written into a request to them.`;
    throw cannotRun(new ModelwrightError('FORBIDDEN', message));
  }

  /** Knows each value that is or was set and is distinctive, and the given ones also if they are not. */
  scrubber(more: Iterable<string> = []): Scrubber {
    const values = [
      ...this.#versions.map(({ value = '' }) => value),
      ...secretsInEnvironment().map(([, value]) => value.trim()),
      ...credentialsInConstants(),
    ];
    return new Scrubber([...values.filter(isDistinctive), ...more]);
  }
}
