import { useState } from 'preact/hooks';
import { DEFAULT_SCOPES, SCOPES, type Scope } from '../../../common/scopes.js';
import { activeUsers, allOf, type User, userLabel, useSession } from '../api.js';
import { Failure, Loaded, useLoad, useTask } from '../ui/loading.js';
import { Badge, Check, Confirm, Dialog, Empty, Form, Select, Table, When } from '../ui/parts.js';

export interface MadeKey {
  readonly id: string;
  readonly user: string;
  readonly key: string;
}

interface Key {
  readonly id: string;
  readonly prefix: string;
  readonly name: string | null;
  readonly user: string | null;
  readonly scopes: readonly string[];
  readonly status: string;
  readonly createdAt: string;
  readonly expiresAt: string | null;
}

const LIFETIMES = [
  ['90d', 'In 90 days'],
  ['7d', 'In a week'],
  ['365d', 'In a year'],
  ['', 'Never'],
] as const;

const MEANINGS: Readonly<Record<Scope, string>> = {
  'data:read': "Read the user's records",
  'data:write': 'Create, change and delete them',
  'actions:execute': "Run the user's actions",
  'model:read': 'Read the model and its history',
  'model:write': 'Change the model',
  admin: 'Manage users and keys, and read the audit trail',
};

function KeyFields({ users, onMade }: { users: readonly User[]; onMade(key: MadeKey): void }) {
  const { call, isOwner } = useSession();
  const [user, setUser] = useState(users[0]?.name ?? '');
  const [name, setName] = useState('');
  const [expires, setExpires] = useState('90d');
  const [scopes, setScopes] = useState<readonly string[]>(DEFAULT_SCOPES);
  const task = useTask();
  const request = { user, scopes, name: name.trim() || undefined, expires: expires || undefined };
  return (
    <Form onSubmit={() => task.run(async () => onMade(await call('create_key', request)))}>
      <div class="field">
        <span>Acts as</span>
        <Select
          label="Acts as"
          value={user}
          options={users.map((one) => [one.name, userLabel(one)])}
          onChange={setUser}
        />
      </div>
      <label class="field">
        <span>What it is for</span>
        <input
          placeholder="Such as Claude on my laptop"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <div class="field">
        <span>Expires</span>
        <Select label="Expires" value={expires} options={LIFETIMES} onChange={setExpires} />
      </div>
      <fieldset class="scopes">
        <legend>Scopes</legend>
        {SCOPES.filter((scope) => isOwner || scope !== 'model:write').map((scope) => (
          <Check
            key={scope}
            isOn={scopes.includes(scope)}
            onChange={(isOn) => setScopes(isOn ? [...scopes, scope] : scopes.filter((one) => one !== scope))}
          >
            <code>{scope}</code> <span class="muted">{MEANINGS[scope]}</span>
          </Check>
        ))}
      </fieldset>
      {scopes.includes('model:write') && <p class="notice">With model:write, a key can grant itself anything.</p>}
      <Failure error={task.error} />
      <div class="buttons">
        <button type="submit" class="primary" disabled={scopes.length === 0} aria-disabled={task.isBusy}>
          Make key
        </button>
      </div>
    </Form>
  );
}

export function KeyForm({ onMade }: { onMade(key: MadeKey): void }) {
  const { call } = useSession();
  return (
    <Loaded from={useLoad(() => activeUsers(call))}>
      {(users) =>
        users.length > 0 ? (
          <KeyFields users={users} onMade={onMade} />
        ) : (
          <Empty title="There are no users yet">
            A key acts as a user. Add one with <code>modelwright user add NAME --role ROLE</code>.
          </Empty>
        )
      }
    </Loaded>
  );
}

export function KeyList({ newest, onRevoked }: { newest?: string; onRevoked(id: string): void }) {
  const { call, can } = useSession();
  const keys = useLoad(() => allOf<Key>(call, 'list_keys', 'keys'), [newest]);
  const [doomed, setDoomed] = useState<Key>();
  const close = (): void => setDoomed(undefined);
  const revoke = async ({ id }: Key): Promise<void> => {
    await call('revoke_key', { id });
    close();
    onRevoked(id);
    keys.reload();
  };
  const row = (key: Key) => (
    <tr key={key.id}>
      <td>
        <code>{key.prefix}…</code>
      </td>
      <td>{key.name}</td>
      <td>{key.user ?? '(deleted)'}</td>
      <td>{key.scopes.join(', ')}</td>
      <td>{key.expiresAt ? <When at={key.expiresAt} /> : 'Does not expire'}</td>
      <td>
        <Badge tone={key.status === 'active' ? 'good' : ''}>{key.status}</Badge>
      </td>
      <td>
        {can('revoke_key') && key.status !== 'revoked' && (
          <button type="button" class="link" onClick={() => setDoomed(key)}>
            Revoke
          </button>
        )}
      </td>
    </tr>
  );
  return (
    <section>
      <h2>Keys</h2>
      <Loaded from={keys}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="There are no keys yet" />
          ) : (
            <Table stacks columns={['Key', 'For', 'User', 'Scopes', 'Expires', 'Status', '']}>
              {all.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt)).map(row)}
            </Table>
          )
        }
      </Loaded>
      {doomed && (
        <Dialog title={`Revoke ${doomed.prefix}…?`} onClose={close}>
          <p>It stops working at once, and so does every key that was made with it. This cannot be undone.</p>
          <Confirm label="Revoke key" action={() => revoke(doomed)} onCancel={close} />
        </Dialog>
      )}
    </section>
  );
}
