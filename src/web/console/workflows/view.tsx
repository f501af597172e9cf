import { useState } from 'preact/hooks';
import type { InstanceSummary } from '../../../common/workflow-instances.js';
import { useSession } from '../api.js';
import { go, href, type Route } from '../route.js';
import { Loaded } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Empty, Heading, Select, Table, When } from '../ui/parts.js';
import { InstancePage } from './instance.js';
import { Picture, State, stateLabel } from './parts.js';

const STATES = ['InProgress', 'Paused', 'Failed', 'Incompatible', 'Completed', 'Aborted'];

interface Listed {
  readonly workflows: readonly string[];
  readonly instances: readonly InstanceSummary[];
  readonly total: number;
}

const Row = ({ of: { id, name, workflow, state, at, startTime } }: { of: InstanceSummary }) => (
  <tr>
    <td>
      <a href={href('workflows', 'instance', id)}>
        {name ?? workflow} #{id}
      </a>
      <small>{startTime && <When at={startTime} />}</small>
    </td>
    <td>
      <State of={state} />
    </td>
    <td>{at.map(({ step }) => step).join(', ')}</td>
  </tr>
);

function Instances({ workflow = '', state = '', round }: { workflow?: string; state?: string; round: number }) {
  const { call } = useSession();
  const list = usePages(
    (page) => call<Listed>('list_instances', { ...page, workflow: workflow || undefined, state: state || undefined }),
    [workflow, state, round],
  );
  const names = list.value?.workflows ?? [];
  const drawn = workflow || (names.length === 1 ? names[0] : undefined);
  return (
    <>
      <div class="toolbar">
        <Select
          label="Workflow"
          value={workflow}
          options={[['', 'All workflows'], ...names.map((name) => [name, name] as const)]}
          onChange={(chosen) => go(href('workflows', chosen, state))}
        />
        <Select
          label="State"
          value={state}
          options={[['', 'Unfinished'], ...STATES.map((one) => [one, stateLabel(one)] as const)]}
          onChange={(chosen) => go(href('workflows', workflow, chosen))}
        />
      </div>
      <div class="loaded">
        {drawn ? (
          <Picture workflow={drawn} round={round} />
        ) : (
          <Empty title="Choose a workflow to see where its instances stand" />
        )}
        <Loaded from={list}>
          {({ instances }) => (
            <>
              {instances.length === 0 ? (
                <Empty title="No such instances" />
              ) : (
                <Table columns={['Instance', 'State', 'At']} stacks>
                  {instances.map((one) => (
                    <Row key={one.id} of={one} />
                  ))}
                </Table>
              )}
              <Pager of={list} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

/** A workflow's name has a dot, so none is called `instance`. */
export function WorkflowsView({ route: [first, second] }: { route: Route }) {
  const [round, setRound] = useState(0);
  const refresh = (): void => setRound(round + 1);
  return (
    <div class="workflows loaded">
      <Heading title="Workflows">
        <button type="button" class="end" onClick={refresh}>
          Refresh
        </button>
      </Heading>
      {first === 'instance' && second ? (
        <InstancePage key={second} id={second} round={round} onChanged={refresh} />
      ) : (
        <Instances workflow={first} state={second} round={round} />
      )}
    </div>
  );
}
