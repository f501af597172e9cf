import { groupBy } from '../../common/collections.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import { plural } from '../../common/text.js';
import { Secrets } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { Connection } from '../../storage/database.js';
import { eraseSecret, readSecretVersions, storeSecret } from '../../workspace/secrets.js';
import type { Parts } from '../parts.js';
import { secretUses } from './uses.js';

// A secret keeps its earlier values for a revert, until a purge.

export const hasSetSecrets = async (tx: Connection, change: number): Promise<boolean> =>
  (await readSecretVersions(tx)).some((version) => version.change === change);

/**
 * Restores the values that the reverted change replaced. A secret that was set since is kept, and so are limits on
 * hosts.
 */
export async function revertSecrets(
  tx: Connection,
  reverted: number,
  change: number,
): Promise<{ summary: string[]; warnings: Diagnostic[] }> {
  const [summary, warnings]: [string[], Diagnostic[]] = [[], []];
  for (const [name, versions] of groupBy(await readSecretVersions(tx), (version) => version.name)) {
    const index = versions.findIndex((version) => version.change === reverted);
    const [before, made, current] = [versions[index - 1], versions[index], versions.at(-1)];
    if (!made || !current) continue;
    const stays = (reason: string): number =>
      warnings.push({ severity: 'warning', code: 'secret', message: `The secret ${name} stays as it is: ${reason}.` });
    if (current.value !== made.value) stays(`change ${current.change} has changed it since`);
    else if (before && before.value === undefined) stays('its earlier value is gone');
    else if (before?.value !== current.value) {
      await storeSecret(tx, { ...before, name, change, hosts: current.hosts ?? before?.hosts });
      summary.push(`${before ? 'Restored' : 'Dropped'} secret: ${name}`);
    } else if (before?.hosts !== current.hosts) stays('only "secret set" changes its hosts');
  }
  return { summary, warnings };
}

/** Erases the secrets that nothing uses, and the earlier values of the others. Returns a line for each. */
export async function purgeSecrets(parts: Parts, session: Session, change: number): Promise<string[]> {
  const versions = await readSecretVersions(session.tx);
  const uses = await secretUses(parts, session, new Secrets(versions));
  const lines: string[] = [];
  for (const [name, own] of groupBy(versions, (version) => version.name)) {
    const before = uses.has(name) ? (own.at(-1)?.change ?? 0) : change;
    const count = own.filter((version) => version.change < before && version.value !== undefined).length;
    if (count === 0) continue;
    await eraseSecret(session.tx, name, before);
    lines.push(
      uses.has(name) ? `${plural(count, 'earlier value')} of the secret ${name}` : `the unused secret ${name}`,
    );
  }
  return lines;
}
