import { win32 } from 'node:path';
import { ModelwrightError } from '../../../common/errors.js';
import { plural } from '../../../common/text.js';
import { connectionOf, notConfigured } from '../../../genexus/live/connection.js';
import { examineLiveKb, type KbCheck } from '../../../genexus/live/doctor.js';
import { LiveStore } from '../../../genexus/live/live-store.js';
import { hasProof } from '../../../genexus/live/proof.js';
import { readKbUser } from '../../../genexus/live/revisions.js';
import { selectOnly } from '../../../genexus/live/select-only.js';
import { selectRows } from '../../../genexus/live/sqlcmd.js';
import { isOn, namesLiveKb, type Settings, saveSettings } from '../../../genexus/settings.js';
import { leadingThatFit } from '../../reply-size.js';
import type { GxContext } from './context.js';
import { invalid, type ObjectArgs, requireConfirmation } from './replies.js';

const SQL_ROWS = 1000;

export async function whoami(_args: object, { store, settings, caller }: GxContext): Promise<object> {
  const common = { source: store.source, readOnly: isOn(settings.readOnly), readOnlyReason: settings.readOnlyReason };
  if (!(store instanceof LiveStore)) {
    const kbUserId = caller.kind === 'user' ? caller.userId : caller.name;
    return {
      ...common,
      windowsUser: caller.name,
      kbUserId,
      kbPath: null,
      kbDatabase: null,
      kbServer: null,
      kbOpen: true,
      gx18Dir: null,
      sdkReady: false,
    };
  }
  const { connection } = store;
  const { windowsUser = null, kbUserId = null } = await readKbUser(connection);
  // Return only the folders' names, because no absolute path may leave the server.
  const [kbPath, gx18Dir] = [settings.kbPath, settings.gx18Dir].map((path) => (path ? win32.basename(path) : null));
  return {
    ...common,
    windowsUser,
    kbUserId,
    kbPath,
    kbDatabase: connection.database,
    kbServer: connection.server,
    kbOpen: true,
    gx18Dir,
    sdkReady: kbUserId !== null && hasProof(connection),
  };
}

export async function doctor(_args: object, { store, settings }: GxContext): Promise<object> {
  const detail =
    store.source === 'live'
      ? 'The tools work on the live KB, which is experimental.'
      : `The tools work on the workspace, which has ${plural((await store.read()).objects.length, 'object')} and attributes.`;
  const checks: KbCheck[] = [
    { name: 'source', status: 'ok', detail },
    ...(namesLiveKb(settings)
      ? await examineLiveKb(settings)
      : [
          {
            name: 'database',
            status: 'warn',
            detail: 'No live KB is configured (GX_KB_PATH). Export files need none.',
          } as const,
        ]),
  ];
  return { checks, ok: checks.every(({ status }) => status !== 'fail') };
}

export async function build(args: Partial<ObjectArgs> & { confirm?: boolean }, { store }: GxContext): Promise<object> {
  requireConfirmation(args);
  if (!(store instanceof LiveStore)) {
    throw notConfigured(
      'Only GeneXus can build, and the tools are not working on a live KB.',
      'gx_validate checks an object without GeneXus.',
    );
  }
  if (args.name !== undefined) (await store.read()).require(args.name, args.type);
  return { ...(await store.build()), change: null, note: 'All that had changed was built. No reorganisation was run.' };
}

export async function sql(
  { query, readOnly = true, maxRows = SQL_ROWS }: { query: string; readOnly?: boolean; maxRows?: number },
  { settings }: GxContext,
): Promise<object> {
  if (!readOnly)
    throw new ModelwrightError(
      'READ_ONLY',
      'A KB is never written by SQL, which would corrupt it: readOnly cannot be false.',
    );
  const checked = selectOnly(query);
  const found = await selectRows<object>(connectionOf(settings), checked, maxRows + 1);
  const rows = leadingThatFit(found.slice(0, maxRows));
  return { rows, count: rows.length, truncated: rows.length < found.length };
}

export async function connections(_args: object, { settings }: GxContext): Promise<object> {
  if (!namesLiveKb(settings)) return { connections: [] };
  const { server, database } = connectionOf(settings);
  return { connections: [{ name: 'kb', type: 'sqlserver', server, database, readOnly: true }] };
}

export async function saveConfig(
  args: Pick<Settings, 'kbPath' | 'kbDatabase' | 'kbServer' | 'gx18Dir'>,
  context: GxContext,
): Promise<object> {
  if (Object.keys(args).length === 0) throw invalid('Give at least one setting.');
  // Programs are loaded from GeneXus's folder, so the caller may set only a folder that it is allowed to access.
  const [kbPath, gx18Dir] = await Promise.all(
    [args.kbPath, args.gx18Dir].map((path) => path && context.resolvePath(path)),
  );
  await saveSettings({ ...args, kbPath, gx18Dir });
  return { saved: true, ...args, change: null };
}
