import { useState } from 'preact/hooks';
import type { ServerActivity, Viewing } from '../../../tools/console/shapes.js';
import { useSession } from '../api.js';
import type { Route } from '../route.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Badge, Check, Empty, Heading, Select, Table, When } from '../ui/parts.js';
import { tabOf, ViewTabs } from '../ui/tabs.js';
import { AuditTrail } from './audit.js';

const TABS = { calls: 'Calls', audit: 'Audit trail', viewings: 'Viewed as' };
const SHOWN_CALLS = 50;

const duration = (milliseconds: number): string => `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;

function Figures({ activity: { since, tools, recent } }: { activity: ServerActivity }) {
  const [onlyErrors, setOnlyErrors] = useState(false);
  const [who, setWho] = useState('');
  const callers = [...new Set(recent.map(({ caller }) => caller))].sort().map((name) => [name, name] as const);
  const times = recent.map(({ milliseconds }) => milliseconds).sort((a, b) => a - b);
  const figures = {
    Calls: tools.reduce((sum, { calls }) => sum + calls, 0).toLocaleString('en'),
    Errors: tools.reduce((sum, { errors }) => sum + errors, 0).toLocaleString('en'),
    [`Median of the last ${times.length}`]: duration(times[(times.length - 1) >> 1] ?? 0),
    [`Slowest of the last ${times.length}`]: duration(times.at(-1) ?? 0),
  };
  const calls = recent
    .filter(({ caller, errorCode }) => (errorCode || !onlyErrors) && (!who || caller === who))
    .slice(0, SHOWN_CALLS);
  return (
    <>
      <dl class="figures">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name} class="card">
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        Of this server process, since <When at={since} />. The console's own calls count too.
      </p>
      <div class="columns">
        <section>
          <div class="toolbar">
            <h2>By tool</h2>
          </div>
          <Table columns={['Tool', 'Calls', 'Errors', '50% within', '95% within']}>
            {tools
              .toSorted((a, b) => b.calls - a.calls)
              .map(({ tool, calls, errors, p50Ms, p95Ms }) => (
                <tr key={tool}>
                  <td>{tool}</td>
                  <td>{calls}</td>
                  <td>{errors > 0 ? <Badge tone="bad">{errors}</Badge> : 0}</td>
                  <td>{duration(p50Ms)}</td>
                  <td>{duration(p95Ms)}</td>
                </tr>
              ))}
          </Table>
        </section>
        <section>
          <div class="toolbar">
            <h2>Latest calls</h2>
            <Select label="Caller" value={who} options={[['', 'Everyone'], ...callers]} onChange={setWho} />
            <Check isOn={onlyErrors} onChange={setOnlyErrors}>
              Only errors
            </Check>
          </div>
          {calls.length === 0 ? (
            <Empty title="No recent call matches" />
          ) : (
            <Table columns={['When', 'Who', 'Tool', 'Took', 'Result']}>
              {calls.map(({ at, caller, tool, milliseconds, errorCode }, index) => (
                <tr key={index}>
                  <td title={at}>{new Date(at).toLocaleTimeString()}</td>
                  <td>{caller}</td>
                  <td>{tool}</td>
                  <td>{duration(milliseconds)}</td>
                  <td>{errorCode ? <Badge tone="bad">{errorCode}</Badge> : 'ok'}</td>
                </tr>
              ))}
            </Table>
          )}
        </section>
      </div>
    </>
  );
}

function Calls({ round }: { round: number }) {
  const { call } = useSession();
  return (
    <Loaded from={useLoad(() => call<ServerActivity>('get_activity'), [round])}>
      {(all) => <Figures activity={all} />}
    </Loaded>
  );
}

function Viewings() {
  const { call } = useSession();
  const list = usePages((page) => call<{ viewings: Viewing[]; total: number }>('list_viewings', page));
  return (
    <>
      <Loaded from={list}>
        {({ viewings }) =>
          viewings.length === 0 ? (
            <Empty title="Nobody has viewed as a user">Each read that the owner makes as a user is kept here.</Empty>
          ) : (
            <Table columns={['When', 'Who', 'Viewed as', 'Tool', 'Object']}>
              {viewings.map(({ at, viewer, user, tool, objectName }, index) => (
                <tr key={index}>
                  <td>
                    <When at={at} />
                  </td>
                  <td>{viewer}</td>
                  <td>{user}</td>
                  <td>{tool}</td>
                  <td>{objectName}</td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      <Pager of={list} />
    </>
  );
}

export function ActivityView({ route: [asked] }: { route: Route }) {
  const [round, setRound] = useState(0);
  const tab = tabOf(TABS, asked);
  return (
    <>
      <Heading title="Activity">
        <ViewTabs view="activity" titles={TABS} current={tab} />
        <button type="button" class="end" onClick={() => setRound(round + 1)}>
          Refresh
        </button>
      </Heading>
      {tab === 'calls' && <Calls round={round} />}
      {tab === 'audit' && <AuditTrail round={round} />}
      {tab === 'viewings' && <Viewings key={round} />}
    </>
  );
}
