import type { Diagnostic } from '../../common/diagnostic.js';
import { invalidArgument, ModelwrightError } from '../../common/errors.js';
import { didYouMean } from '../../common/near-name.js';
import { placeholderOf, secretNamesIn, toSecretName } from '../../common/secrets/placeholders.js';
import { compareText, listSome } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import {
  isLeftEmpty,
  requireValue,
  SECRET_VARIABLE,
  Secrets,
  secretsInEnvironment,
  variableOf,
} from '../../core/index.js';
import type { Session } from '../../records/index.js';
import { HostList } from '../../run/index.js';
import { eraseSecret, storeSecret } from '../../workspace/secrets.js';
import type { ChangeEffects, ChangeResult } from '../../workspace/write-path.js';
import type { ApplyOptions, ModelWriter } from '../changes/model-writer.js';
import type { Parts } from '../parts.js';
import { secretUses } from './uses.js';

export interface SecretEntry {
  readonly name: string;
  /** `overridden` means that this process's environment gives the value. */
  readonly status: 'set' | 'unset' | 'overridden';
  /** The environment variable that overrides it. */
  readonly variable?: string;
  readonly hosts: readonly string[];
  readonly usedBy: readonly string[];
}

const warning = (message: string): Diagnostic => ({ severity: 'warning', code: 'secret', message });

/** A constant's name means the secret that it holds, which keeps its own name when the constant is renamed. */
function resolveName({ schema }: Session, given: string): string {
  // Do not repeat what was typed, because it may be the secret's value in the wrong place.
  if (!/^[A-Za-z_][\w.]{0,499}$/.test(given) || /_HOSTS$/i.test(given))
    throw invalidArgument(
      "A secret's name has letters, digits and _, starts with no digit, and does not end in _HOSTS.",
    );
  const constant = schema.domain.model.find('constant', given);
  if (!constant || isLeftEmpty(constant)) return toSecretName(given);
  const [only, ...others] = secretNamesIn(constant.defaultValue?.text ?? '');
  if (only !== undefined && others.length === 0) return only;
  if (only !== undefined)
    throw invalidArgument(`${given} holds several secrets. Name one: ${listSome([only, ...others])}.`);
  throw invalidArgument(
    `The constant ${constant.name.text} has its value in the model.`,
    `Give it the default '${placeholderOf(toSecretName(given))}', or override it with ${variableOf(constant)}.`,
  );
}

/** Every secret that is stored, used or in the environment, and every constant that the environment overrides. */
export async function listSecrets(parts: Parts, session: Session): Promise<SecretEntry[]> {
  const secrets = await Secrets.read(session.tx);
  const uses = await secretUses(parts, session, secrets);
  const variables = new Map(secretsInEnvironment().map(([name]) => [name, SECRET_VARIABLE + name]));
  for (const constant of session.schema.domain.model.all('constant')) {
    if (!process.env[variableOf(constant)]) continue;
    const [name = toSecretName(constant.name.text)] = secretNamesIn(constant.defaultValue?.text ?? '');
    const users = uses.get(name) ?? [`constant ${constant.name.text}`];
    uses.set(name, users);
    if (users.length === 1) variables.set(name, variableOf(constant));
  }
  return [...new Set([...secrets.storedNames(), ...uses.keys(), ...variables.keys()])].sort(compareText).map((name) => {
    const variable = variables.get(name);
    const status = variable ? 'overridden' : secrets.find(name) ? 'set' : 'unset';
    return { name, status, variable, hosts: secrets.hostsOf(name), usedBy: uses.get(name) ?? [] };
  });
}

/**
 * Sets a secret as an ordinary change, so it has an author, can be reverted, and reaches every server with its next
 * call.
 */
export function setSecret(
  runtime: ModelWriter,
  caller: Caller,
  secret: { name: string; value: string /** Undefined keeps those that it has. */; hosts?: readonly string[] },
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  return runtime.change(caller, options, (session) => ({
    edits: [],
    async carryOut(_stored, change) {
      const name = resolveName(session, secret.name);
      const held = (await Secrets.read(session.tx)).stored(name);
      const value = requireValue(name, secret.value);
      // Refuses an entry that names no host.
      new HostList(secret.hosts);
      const hosts = secret.hosts ? secret.hosts.join(',') || undefined : held?.hosts;
      await storeSecret(session.tx, { name, change, value, hosts, isSetByOwner: true });
      const entries = await listSecrets(runtime.parts, session);
      const { variable, usedBy = [] } = entries.find((entry) => entry.name === name) ?? {};
      const unset = entries.flatMap((entry) => (entry.status === 'unset' ? [entry.name] : []));
      const isSame = held?.value === value && held.hosts === hosts && held.isSetByOwner;
      return {
        summary: isSame ? [] : [`${held?.value === undefined ? 'Created' : 'Modified'} secret: ${name}`],
        losses: [],
        warnings: [
          ...(variable ? [warning(`${variable} is set here, and goes before this value.`)] : []),
          ...(usedBy.length === 0 ? [warning(`Nothing uses the secret ${name} yet.${didYouMean(name, unset)}`)] : []),
        ],
      };
    },
  }));
}

/** Erases a secret's value and all its earlier ones. */
export function removeSecret(
  runtime: ModelWriter,
  caller: Caller,
  given: string,
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  return runtime.change(caller, options, (session) => ({
    edits: [],
    async carryOut(_stored, change) {
      const [name, secrets] = [resolveName(session, given), await Secrets.read(session.tx)];
      const held = secrets.stored(name);
      if (held?.value === undefined) {
        const suggestion = didYouMean(name, secrets.storedNames());
        throw new ModelwrightError('NOT_FOUND', `The workspace holds no secret ${name}.${suggestion}`);
      }
      const users = (await secretUses(runtime.parts, session, secrets)).get(name);
      await eraseSecret(session.tx, name, change);
      await storeSecret(session.tx, { name, change, hosts: held.hosts });
      return {
        summary: [`Erased secret: ${name}`],
        losses: [],
        warnings: users ? [warning(`The secret ${name} is still used by ${listSome(users, 5)}.`)] : [],
      };
    },
  }));
}
