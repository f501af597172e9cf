import { useState } from 'preact/hooks';
import { useSession } from '../api.js';
import { Failure, useTask } from '../ui/loading.js';
import { Badge, Form, Table } from '../ui/parts.js';
import { type Write, WrittenValues } from '../ui/written-values.js';
import { Entries } from './controls.js';
import { entryOfParameter, initialStates, type Parameter, valuesOf } from './inputs.js';

export interface Action {
  readonly name: string;
  readonly type: string;
  readonly description?: string;
  readonly params: readonly (Parameter & { readonly required: boolean })[];
}

interface Reply {
  readonly result: unknown;
  readonly messages: readonly { readonly type: string; readonly text: string }[];
  readonly validation: readonly { readonly field?: string; readonly message: string }[];
  readonly dryRun?: true;
  readonly changes?: readonly Write[];
  readonly stopped?: string;
  readonly notes?: Readonly<Record<string, string>>;
}

function Outcome({
  reply: { result, messages, validation, dryRun, changes = [], stopped, notes = {} },
}: {
  reply: Reply;
}) {
  const remarks = [
    ...validation.map(({ field, message }) => ({ tone: 'bad', text: field ? `${field}: ${message}` : message })),
    ...messages.map(({ type, text }) => ({ tone: type === 'Error' ? 'bad' : '', text })),
    ...[stopped ?? [], Object.values(notes)].flat().map((text) => ({ tone: '', text })),
  ];
  return (
    <section class="card" role="status">
      <h2>{dryRun ? 'Dry run: nothing was changed' : 'It has run'}</h2>
      {remarks.map(({ tone, text }, index) => (
        <p key={index} class={`notice ${tone}`}>
          {text}
        </p>
      ))}
      {result !== null && <pre class="source">{JSON.stringify(result, null, 2)}</pre>}
      {changes.length > 0 && (
        <Table columns={['Would', 'Values']}>
          {changes.map((write, index) => (
            <tr key={index}>
              <td>{`${write.op} ${write.object} #${write.recordId}`}</td>
              <td class="wide">
                <WrittenValues of={write} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </section>
  );
}

export function ActionPage({ action }: { action: Action }) {
  const { call } = useSession();
  const entries = action.params.map((one) => ({ ...entryOfParameter(one), isRequired: one.required }));
  const [inputStates, setInputStates] = useState(() => initialStates(entries));
  const [reply, setReply] = useState<Reply>();
  const task = useTask();
  const run = (dryRun: boolean): void =>
    task.run(async () => {
      setReply(undefined);
      const params = valuesOf(entries, inputStates);
      for (const { name, required } of action.params) if (!required && params[name] === null) delete params[name];
      setReply(await call<Reply>('run_action', { actionName: action.name, params, dryRun }));
    });
  return (
    <>
      <div class="toolbar">
        <h2>{action.name}</h2>
        <Badge>{action.type}</Badge>
      </div>
      {action.description && <p class="muted">{action.description}</p>}
      <div class="columns">
        <div class="card">
          <Form onSubmit={() => run(false)}>
            {entries.length === 0 && <p class="muted">It takes no parameters.</p>}
            <Entries entries={entries} inputStates={inputStates} onChange={setInputStates} />
            <Failure error={task.error} />
            <div class="buttons">
              <button type="button" aria-disabled={task.isBusy} onClick={() => run(true)}>
                Dry run
              </button>
              <button type="submit" class="primary" aria-disabled={task.isBusy}>
                Run
              </button>
            </div>
          </Form>
        </div>
        {reply && <Outcome reply={reply} />}
      </div>
    </>
  );
}
