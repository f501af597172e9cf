import { useMemo, useState } from 'preact/hooks';
import { groupBy } from '../../../common/collections.js';
import { activeUsers, allOf, type Session, SessionContext, userLabel, useSession } from '../api.js';
import { href, type Route } from '../route.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Empty, Heading, NavLink, Search, Select } from '../ui/parts.js';
import { Split } from '../ui/split.js';
import { type Action, ActionPage } from './action.js';
import type { ObjectSummary } from './objects.js';
import { Records } from './records.js';

const SEARCHED_ABOVE = 15;
const BUILT_IN = 'Built in';

const moduleOf = (name: string): string => name.slice(0, name.indexOf('.'));
const isBuiltIn = (name: string): boolean => ['System', 'Administration'].includes(moduleOf(name));

/** The server allows only reads as another user, so the page offers nothing else. */
const viewingAs = (session: Session, user: string): Session => ({
  ...session,
  call: (tool, params) => session.call('view_as', { user, tool, params }),
  can: (tool) => tool === 'list_objects',
});

async function loadContents({ call, can }: Session): Promise<{ objects: ObjectSummary[]; actions: Action[] }> {
  const [objects, actions] = await Promise.all([
    can('list_objects') ? allOf<ObjectSummary>(call, 'list_objects', 'objects') : [],
    can('run_action') ? allOf<Action>(call, 'list_actions', 'actions') : [],
  ]);
  return { objects, actions };
}

function Contents({
  route: [kind, asked],
  objects,
  actions,
}: {
  route: Route;
  objects: ObjectSummary[];
  actions: Action[];
}) {
  const [typed, setTyped] = useState('');
  const links = [
    ...objects.map((one) => ({ one, kind: 'object', group: isBuiltIn(one.name) ? BUILT_IN : moduleOf(one.name) })),
    ...actions.map((one) => ({ one, kind: 'action', group: `${moduleOf(one.name)} actions` })),
  ].sort((a, b) => Number(a.group === BUILT_IN) - Number(b.group === BUILT_IN));
  if (links.length === 0) return <Empty title="There is nothing to see">No rule grants this user any object.</Empty>;
  const open = links.find((link) => (asked ? link.kind === kind && link.one.name === asked : link.group !== BUILT_IN));
  const action = actions.find((one) => one === open?.one);
  const matching = links.filter(({ one }) => one.name.toLowerCase().includes(typed.trim().toLowerCase()));
  const readable = objects.filter(({ operations }) => operations.includes('read')).map((one) => one.name);
  const list = (
    <>
      {links.length > SEARCHED_ABOVE && <Search label="Find by name" value={typed} onChange={setTyped} />}
      {[...groupBy(matching, ({ group }) => group)].map(([group, members]) => (
        <details key={group} open={group !== BUILT_IN || (open?.group ?? BUILT_IN) === BUILT_IN || typed !== ''}>
          <summary>{group}</summary>
          {members.map(({ one, kind }) => (
            <NavLink key={one.name} to={href('data', kind, one.name)} isCurrent={one === open?.one}>
              <span title={one.name}>{one.name.slice(one.name.indexOf('.') + 1)}</span>
            </NavLink>
          ))}
        </details>
      ))}
    </>
  );
  return (
    <Split label="Objects and actions" list={list} home={href('data')} chosen={asked} isNarrow>
      {action && <ActionPage key={action.name} action={action} />}
      {open && !action && <Records key={open.one.name} name={open.one.name} readable={readable} />}
      {!open && asked && (
        <Empty title={`${asked} is not there`}>It does not exist, or no rule lets this user see it.</Empty>
      )}
      {!open && !asked && (
        <Empty title="The application has no records of its own yet">
          Each stored entity of the model appears here.
        </Empty>
      )}
    </Split>
  );
}

function Browser({ route }: { route: Route }) {
  const session = useSession();
  return <Loaded from={useLoad(() => loadContents(session))}>{(all) => <Contents route={route} {...all} />}</Loaded>;
}

export function RecordsView({ route }: { route: Route }) {
  const session = useSession();
  const [user, setUser] = useState('');
  const users = useLoad(async () => (session.isOwner && session.can('view_as') ? activeUsers(session.call) : []));
  const acting = useMemo(() => (user ? viewingAs(session, user) : session), [session, user]);
  const options = (users.value ?? []).map((one) => [one.name, userLabel(one)] as const);
  return (
    <>
      <Heading title="Data">
        {options.length > 0 && (
          <span class="check end">
            View as
            <Select label="View as" value={user} options={[['', 'Owner'], ...options]} onChange={setUser} />
          </span>
        )}
      </Heading>
      {user && (
        <p class="notice" role="status">
          You see what {user} sees. It is read-only, and each read is{' '}
          <a href={href('activity', 'viewings')}>on record</a>.
        </p>
      )}
      <SessionContext.Provider value={acting}>
        <Browser key={user} route={route} />
      </SessionContext.Provider>
    </>
  );
}
