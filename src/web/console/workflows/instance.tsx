import { useState } from 'preact/hooks';
import { capitalize } from '../../../common/text.js';
import type { CurrentStep, InstanceDetails, PastStep } from '../../../common/workflow-instances.js';
import { useSession } from '../api.js';
import { href } from '../route.js';
import { Failure, Loaded, useLoad, useTask } from '../ui/loading.js';
import { Confirm, Dialog, type Parent, Table, When } from '../ui/parts.js';
import { Picture, State } from './parts.js';

/** The operations that cannot be taken back. */
const WARNINGS: Readonly<Record<string, string>> = {
  abort: 'The instance ends for good, and so do its open tasks.',
  restart: 'Its open tasks end, and it does all its steps again.',
  continue: 'It goes on from where it stands, and leaves out any step that was added before that.',
  retarget: 'Its open tasks lose their assignees, and their users are looked for again.',
};

const Fact = ({ title, children }: Parent & { title: string }) =>
  children ? (
    <div>
      <dt>{title}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;

const Current = ({ of: { step, since, waitingFor, moreUsers, votes, votesNeeded, calledId } }: { of: CurrentStep }) => (
  <section class="card">
    <h2>At {step}</h2>
    <dl class="facts">
      <Fact title="Since">{since && <When at={since} />}</Fact>
      <Fact title="Waits for">
        {waitingFor && `${waitingFor.join(', ') || 'Nobody'}${moreUsers ? ` and ${moreUsers} more` : ''}`}
      </Fact>
      <Fact title={`Votes, ${votes?.length} of ${votesNeeded ?? 'some'}`}>
        {votes && (votes.map(({ by, outcome }) => `${by}: ${outcome}`).join('\n') || 'None yet')}
      </Fact>
      <Fact title="Has called">{calledId && <a href={href('workflows', 'instance', calledId)}>#{calledId}</a>}</Fact>
    </dl>
  </section>
);

const Past = ({ of: { step, state, outcome, reason, by, time } }: { of: PastStep }) => (
  <tr>
    <td>
      {step}
      <small>{time && <When at={time} />}</small>
    </td>
    <td>
      {outcome ?? state} {by && `by ${by}`}
      <small>{reason}</small>
    </td>
  </tr>
);

function Operations({ of: { id, operations, at }, onChanged }: { of: InstanceDetails; onChanged(): void }) {
  const [{ call }, task, [asked, setAsked]] = [useSession(), useTask(), useState<string>()];
  const operate = async (operation: string): Promise<void> => {
    await call('manage_workflows', { id, operation });
    setAsked(undefined);
    onChanged();
  };
  const close = (): void => setAsked(undefined);
  return (
    <>
      <div class="toolbar">
        {operations
          .filter((one) => one !== 'retarget' || at.some(({ taskId }) => taskId))
          .map((one) => (
            <button
              key={one}
              type="button"
              onClick={() => (WARNINGS[one] ? setAsked(one) : task.run(() => operate(one)))}
            >
              {capitalize(one)}
            </button>
          ))}
      </div>
      <Failure error={task.error} />
      {asked && (
        <Dialog title={`${capitalize(asked)} #${id}`} onClose={close}>
          <p>{WARNINGS[asked]}</p>
          <Confirm label={capitalize(asked)} action={() => operate(asked)} onCancel={close} />
        </Dialog>
      )}
    </>
  );
}

export function InstancePage({ id, round, onChanged }: { id: string; round: number; onChanged(): void }) {
  const { call, can } = useSession();
  const shown = useLoad(() => call<InstanceDetails & { historyLength: number }>('get_instance', { id }), [round]);
  return (
    <Loaded from={shown}>
      {(one) => (
        <div class="columns">
          <section>
            <section class="card">
              <div class="toolbar">
                <h2>
                  {one.name} #{id}
                </h2>
                <State of={one.state} />
              </div>
              {one.reason && <p class="notice bad">{one.reason}</p>}
              <dl class="facts">
                <Fact title="Workflow">
                  {one.workflow && <a href={href('workflows', one.workflow)}>{one.workflow}</a>}
                </Fact>
                <Fact title="Context">{`${one.context.object ?? 'Record'} #${one.context.id}`}</Fact>
                <Fact title="Started">{one.startTime && <When at={one.startTime} />}</Fact>
                <Fact title="Ended">{one.endTime && <When at={one.endTime} />}</Fact>
                {one.timers?.map(({ name, time }, index) => (
                  <Fact key={index} title={`Timer of ${name}`}>
                    {time && <When at={time} />}
                  </Fact>
                ))}
              </dl>
              {can('manage_workflows') && <Operations of={one} onChanged={onChanged} />}
            </section>
            {one.at.map((step, index) => (
              <Current key={index} of={step} />
            ))}
            <Table columns={['History', 'Result']}>
              {one.history.map((step, index) => (
                <Past key={index} of={step} />
              ))}
            </Table>
            {one.historyLength > one.history.length && (
              <p class="muted">
                The last {one.history.length} of {one.historyLength} steps.
              </p>
            )}
          </section>
          {one.workflow && <Picture workflow={one.workflow} id={id} round={round} />}
        </div>
      )}
    </Loaded>
  );
}
