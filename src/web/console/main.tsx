import { type ComponentType, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ActivityView } from './activity/view.js';
import { type CallError, endWebSession, openSession, type Session, SessionContext, serverUrl } from './api.js';
import { ChangesView } from './changes/view.js';
import { ConnectView } from './connect/view.js';
import { RecordsView } from './data/view.js';
import { ModelView } from './model/view.js';
import { href, type Route, useRoute } from './route.js';
import { Failure, useTask } from './ui/loading.js';
import { Badge, Form, NavLink, Needs } from './ui/parts.js';
import { WorkflowsView } from './workflows/view.js';

interface View {
  readonly path: string;
  readonly title: string;
  readonly needs?: { readonly tools: readonly string[]; readonly scope: string };
  /** It is listed only for those who can open it, in an application that has a use for it. */
  readonly isOptional?: boolean;
  readonly Page: ComponentType<{ route: Route }>;
}

const CONNECT: View = { path: 'connect', title: 'Connect', Page: ConnectView };
const VIEWS: readonly View[] = [
  { path: 'model', title: 'Model', needs: { tools: ['list_documents'], scope: 'model:read' }, Page: ModelView },
  { path: 'changes', title: 'Changes', needs: { tools: ['list_changes'], scope: 'model:read' }, Page: ChangesView },
  {
    path: 'data',
    title: 'Data',
    needs: { tools: ['list_objects', 'run_action'], scope: 'data:read' },
    Page: RecordsView,
  },
  {
    path: 'workflows',
    title: 'Workflows',
    needs: { tools: ['list_instances'], scope: 'admin' },
    isOptional: true,
    Page: WorkflowsView,
  },
  { path: 'activity', title: 'Activity', needs: { tools: ['get_activity'], scope: 'admin' }, Page: ActivityView },
  CONNECT,
];

/** The key is kept in sessionStorage, which ends with the tab and is never sent automatically. */
const KEY = 'modelwright-key';

/** Whether the server also serves the application, whose sign-in then counts here. */
const IS_WEB = 'web' in document.body.dataset;

const Brand = () => (
  <span class="brand">
    <img src={serverUrl('console/icon.svg')} alt="" width="22" height="22" />
    Modelwright
  </span>
);

function Shell({ session, signOut, askForKey }: { session: Session; signOut(): void; askForKey(): void }) {
  const [path, ...route] = useRoute();
  const isOpen = ({ needs }: View): boolean => !needs || needs.tools.some(session.can);
  const view = VIEWS.find((one) => one.path === path) ?? VIEWS.find(isOpen) ?? CONNECT;
  useEffect(() => {
    document.title = `${view.title} · Modelwright`;
  }, [view]);
  return (
    <SessionContext.Provider value={session}>
      <header class="top">
        <Brand />
        <nav aria-label="Views">
          {VIEWS.filter((one) => !one.isOptional || isOpen(one)).map((one) => (
            <NavLink key={one.path} to={href(one.path)} isCurrent={one === view}>
              <span class={isOpen(one) ? undefined : 'closed'}>{one.title}</span>
            </NavLink>
          ))}
        </nav>
        {session.isOwner && !session.can('create_record') && <Badge>Read-only</Badge>}
        <span class="who">{session.name}</span>
        {!session.hasKey && (
          <button type="button" onClick={askForKey}>
            Use a key
          </button>
        )}
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </header>
      <main>{view.needs && !isOpen(view) ? <Needs scope={view.needs.scope} /> : <view.Page route={route} />}</main>
    </SessionContext.Provider>
  );
}

function SignIn({ onKey, error, isBusy }: { onKey(key: string): void; error: unknown; isBusy: boolean }) {
  const [key, setKey] = useState('');
  return (
    <main class="sign-in">
      <Form onSubmit={() => onKey(key.trim())}>
        <h1>
          <Brand />
        </h1>
        {IS_WEB && (
          <p>
            <a href={serverUrl(`login.html?${new URLSearchParams({ next: `console${location.hash}` })}`)}>
              Sign in with your account
            </a>
            , or with a key.
          </p>
        )}
        <label class="field">
          <span>Key or owner token</span>
          <input
            type="password"
            autocomplete="off"
            autofocus
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </label>
        <Failure error={error} />
        <button type="submit" class="primary" aria-disabled={isBusy}>
          Sign in
        </button>
        <p class="muted">
          The demo prints both when it starts. On your own server, the owner token is <code>MODELWRIGHT_TOKEN</code>,
          and <code>modelwright key create</code> makes a key. It is kept until this tab closes.
        </p>
      </Form>
    </main>
  );
}

function App() {
  const [session, setSession] = useState<Session>();
  const [rejection, setRejection] = useState<unknown>();
  const [wantsKey, setWantsKey] = useState(!IS_WEB);
  const task = useTask();
  const leave = (cause?: unknown): void => {
    sessionStorage.removeItem(KEY);
    setRejection(cause);
    setSession(undefined);
    setWantsKey(true);
  };
  const signIn = (key: string): void =>
    task.run(async () => {
      setSession(await openSession(key, leave));
      sessionStorage.setItem(KEY, key);
    });
  const signOut = (): void => {
    // The key goes at once, in case the tab is closed before the server answers.
    sessionStorage.removeItem(KEY);
    if (IS_WEB) endWebSession().then(() => leave(), leave);
    else leave();
  };
  const kept = sessionStorage.getItem(KEY);
  useEffect(() => {
    if (kept !== null) signIn(kept);
    // Not having signed in yet is no failure to show.
    else if (IS_WEB)
      openSession(null, leave).then(setSession, (error: CallError) =>
        leave(error.code === 'UNAUTHENTICATED' ? undefined : error),
      );
  }, []);
  if (session) return <Shell session={session} signOut={signOut} askForKey={() => leave()} />;
  if (kept === null ? !wantsKey : task.error === undefined) return <p class="loading">Signing in…</p>;
  return <SignIn onKey={signIn} error={task.error ?? rejection} isBusy={task.isBusy} />;
}

render(<App />, document.body.appendChild(document.createElement('div')));
