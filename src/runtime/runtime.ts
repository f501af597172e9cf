import { ModelwrightError } from '../common/errors.js';
import { readScalar, Unfit } from '../common/scalar.js';
import { DEFAULT_SCOPES } from '../common/scopes.js';
import { quote } from '../common/text.js';
import { builtInModel } from '../mdl/built-ins.js';
import { Domain } from '../mdl/model/domain.js';
import { Model } from '../mdl/model/model.js';
import type { Script } from '../mdl/script/script.js';
import type { Connection, Database } from '../storage/database.js';
import { openDatabase } from '../storage/open.js';
import { raw } from '../storage/sql.js';
import { type ChangeRequest, type Written, writeChange } from '../workspace/write-path.js';
import { newElementId, proposeScript, type ScriptOutcome } from './apply.js';
import { authorOf, type Caller, type UserCaller } from './caller.js';
import { migrate } from './migration/migrate.js';
import { Layout } from './schema/layout.js';
import { Schema } from './schema/schema.js';
import { SchemaCache } from './schema/schema-cache.js';
import { type Session, startSession } from './session.js';
import { authenticate } from './users/keys.js';
import { findUserById, requireUser, type User } from './users/users.js';

export type ApplyOptions = Omit<ChangeRequest, 'author'>;

async function createBuiltInTables(database: Database): Promise<void> {
  const exist = async (tx: Connection): Promise<boolean> =>
    (await tx.query(raw('SELECT 1 FROM sys_storage LIMIT 1'))).length > 0;
  if (await exist(database)) return;
  await database.transaction('exclusive', async (tx) => {
    const nothing = new Schema(0, new Domain(new Model()), new Layout());
    if (!(await exist(tx))) await migrate(tx, nothing, new Domain(builtInModel()), 0);
  });
}

function actingAs(name: string, user: User | undefined): UserCaller {
  if (!user?.enabled) {
    throw new ModelwrightError(
      'UNAUTHENTICATED',
      `The user ${quote(name)} is ${user ? 'blocked or inactive' : 'gone'}.`,
    );
  }
  return { kind: 'user', userId: user.id, name: user.name, roleIds: user.roleIds, scopes: DEFAULT_SCOPES };
}

/** An open workspace, running whatever its model is at the moment of each call. */
export class Runtime {
  readonly #database: Database;
  readonly #schemas: SchemaCache;
  /** Good for the built-in tables only, which no change moves. */
  readonly #anySchema: Schema;

  private constructor(database: Database, schemas: SchemaCache, anySchema: Schema) {
    this.#database = database;
    this.#schemas = schemas;
    this.#anySchema = anySchema;
  }

  static async open(target: string): Promise<Runtime> {
    const database = await openDatabase(target);
    try {
      await createBuiltInTables(database);
      const schemas = new SchemaCache();
      return new Runtime(database, schemas, await database.transaction('read', (tx) => schemas.within(tx)));
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  read<T>(caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T> {
    return this.#database.transaction('read', async (tx) =>
      work(startSession(tx, await this.#schemas.within(tx), caller)),
    );
  }

  /** `work` may run more than once, so it must do nothing outside the session. */
  write<T>(caller: Caller, work: (session: Session) => Promise<T>): Promise<T> {
    return this.#database.transaction('write', async (tx) =>
      work(startSession(tx, await this.#schemas.within(tx), caller)),
    );
  }

  async apply(caller: Caller, script: Script, options: ApplyOptions = {}): Promise<Written<ScriptOutcome>> {
    const message = readScalar('text', options.message ?? '');
    if (message instanceof Unfit) throw new ModelwrightError('INVALID_ARGUMENT', message.about('The message'));
    // Queries alone need no lock, and so never wait for a writer.
    if (!script.writes) return { ...(await this.query(caller, script)), change: null, summary: [], losses: [] };
    return writeChange(this.#database, { ...options, author: authorOf(caller) }, async (tx) =>
      proposeScript(tx, await this.#schemas.within(tx), script),
    );
  }

  /** Refuses a script that writes. */
  query(caller: Caller, script: Script): Promise<Pick<ScriptOutcome, 'output' | 'warnings'>> {
    return this.read(caller, ({ schema }) =>
      script.run(schema.domain.model, { newId: newElementId, queriesOnly: true }),
    );
  }

  /** Undefined for a key that is unknown, revoked or expired, or whose user is blocked or gone. */
  authenticate(key: string): Promise<UserCaller | undefined> {
    return authenticate(this.#database, this.#anySchema, key);
  }

  /** For the local owner's `--as`: the user, as a key with the default scopes would be. */
  async impersonate(name: string): Promise<UserCaller> {
    return actingAs(name, await requireUser(this.#database, this.#anySchema, name));
  }

  /** The impersonated user as it is now. By id, because its name may since have passed to someone else. */
  async refresh({ userId, name }: UserCaller): Promise<UserCaller> {
    return actingAs(name, await findUserById(this.#database, this.#anySchema, userId));
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}
