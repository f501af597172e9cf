import { storageFailure } from '../failures.js';
import { raw, sql } from '../sql.js';
import type { Client } from './client.js';
import { stateOf, UTF8_HINT } from './errors.js';
import { isFixed, setLocally } from './settings.js';
import type { Address } from './url.js';

const OLDEST_VERSION = 13;

/** The comment on a workspace's `sys_write_lock` by which it is found again after the search path has changed. */
export const DEFAULT_MARK = 'Modelwright opens this schema for its owner when the URL names none.';

/** Where the workspace is, and what opening it has to do. */
export interface ServerState {
  readonly schema: string;
  readonly hasWorkspace: boolean;
  readonly hasLockTable: boolean;
  readonly needsMark: boolean;
  /** SQL for each transaction of this server and URL. */
  readonly settings: string;
}

interface Candidate {
  readonly schema: string;
  readonly hasLockTable: boolean;
  readonly hasWorkspace: boolean;
  /** Logins that act as one shared role may each have a workspace of their own, so the login must be the owner. */
  readonly isOwn: boolean;
  readonly isMarked: boolean;
}

const CANDIDATES = sql`SELECT n.nspname, bool_or(c.relname = 'sys_write_lock'), bool_or(c.relname = 'sys_workspace'),
    bool_and(pg_get_userbyid(c.relowner) = ALL (ARRAY[current_user, session_user])),
    bool_or(obj_description(c.oid, 'pg_class') = ${DEFAULT_MARK})
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relname IN ('sys_write_lock', 'sys_workspace') AND c.relkind = 'r' GROUP BY 1 ORDER BY 1`;

const SERVER = raw(`SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
  current_setting('session_replication_role'), pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean`);

/** A pooler may have set the path for this client, or another client may have left it in the session. */
const PATH = raw(`SELECT pg_catalog.unnest(pg_catalog.current_schemas(false)), source OPERATOR(pg_catalog.=) 'session'
  FROM pg_catalog.pg_settings WHERE name OPERATOR(pg_catalog.=) 'search_path'`);

/** With no schema in the URL: a workspace on the search path, or else the one that this role used before. */
function usualSchema(
  path: readonly string[],
  isOfSession: boolean,
  candidates: readonly Candidate[],
): string | undefined {
  const workspaces = candidates.filter(({ hasWorkspace }) => hasWorkspace);
  const firstOnPath = (some: readonly Candidate[]): string | undefined =>
    path.find((name) => some.some(({ schema }) => schema === name));
  const marked = workspaces.filter(({ isOwn, isMarked }) => isOwn && isMarked);
  if (marked.length === 0) return firstOnPath(workspaces) ?? path[0];
  const elsewhere = firstOnPath(workspaces) ?? (marked.length === 1 ? marked[0]?.schema : undefined);
  const chosen = firstOnPath(marked) ?? (isOfSession ? undefined : elsewhere);
  if (chosen !== undefined) return chosen;
  throw storageFailure(
    `this role has used ${marked.map(({ schema }) => schema).join(', ')}, but the search path is now ${path.join(', ') || 'empty'}`,
    undefined,
    'Name the schema in the URL: ?options=-c%20search_path%3DNAME.',
  );
}

/** Refuses a server that cannot give right answers. It changes nothing. */
export async function readServerState(client: Client, { settings, searchPath }: Address): Promise<ServerState> {
  // The URL, the role or the database may forbid writes. What a pooler's last client set does not count.
  const obeyed = [...settings].filter(([name]) => !isFixed(name));
  const fromUrl = `SET LOCAL default_transaction_read_only TO DEFAULT; ${setLocally(obeyed)}`;
  const timeouts = setLocally([
    ['statement_timeout', 0],
    ['idle_in_transaction_session_timeout', 0],
  ]);
  const [, , onPath, , [server = []], found] = await Promise.all([
    client.send(`BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; ${fromUrl} ${timeouts}`),
    searchPath !== undefined && client.run(sql`SELECT pg_catalog.set_config('search_path', ${searchPath}, true)`),
    client.run(PATH),
    client.send('SET LOCAL search_path = pg_catalog'),
    client.run(SERVER),
    client.run(CANDIDATES),
    client.send('COMMIT'),
  ]).catch((error: Error) => {
    throw stateOf(error) ? storageFailure(error.message, error) : error;
  });

  const [version, encoding, replicationRole, isReadOnly] = server;
  if (Number(version) < OLDEST_VERSION) {
    throw storageFailure(`the server is PostgreSQL ${version}, and ${OLDEST_VERSION} or later is needed`);
  }
  const path = onPath.map(([name]) => String(name)).filter((name) => !name.startsWith('pg_'));
  const isOfSession = onPath[0]?.[1] === true;
  const candidates = found.map(
    ([schema, hasLockTable, hasWorkspace, isOwn, isMarked]): Candidate => ({
      schema: String(schema),
      hasLockTable: hasLockTable === true,
      hasWorkspace: hasWorkspace === true,
      isOwn: isOwn === true,
      isMarked: isMarked === true,
    }),
  );
  const schema = searchPath === undefined ? usualSchema(path, isOfSession, candidates) : path[0];
  if (schema === undefined) {
    const which = searchPath === undefined ? 'the search path' : `search_path=${searchPath}`;
    const hint = 'Make it with CREATE SCHEMA, or grant USAGE and CREATE on it.';
    throw storageFailure(`${which} names no schema that exists and that this role may use`, undefined, hint);
  }
  const here = candidates.find((candidate) => candidate.schema === schema);
  // A workspace that is already there must open, so that it can be cloned to a better place.
  if (encoding !== 'UTF8' && !here?.hasWorkspace) {
    throw storageFailure(
      `the database's encoding is ${encoding}, and only UTF8 can hold and count all text`,
      undefined,
      UTF8_HINT,
    );
  }

  const overrides: [string, string][] = [];
  if (Number(version) >= 17) overrides.push(['transaction_timeout', '0']);
  // As a replica, a session ignores foreign keys. Setting this needs a privilege, so it is done only where it matters.
  if (replicationRole === 'replica') overrides.push(['session_replication_role', 'origin']);
  const mayMark = !isReadOnly && !isOfSession && (!here || here.isOwn);
  return {
    schema,
    hasWorkspace: here?.hasWorkspace ?? false,
    hasLockTable: here?.hasLockTable ?? false,
    needsMark: searchPath === undefined && mayMark && !here?.isMarked,
    settings: `${fromUrl} ${setLocally(overrides)}`,
  };
}
