import type { Element } from '../mdl/model/elements.js';
import type { Action, ActionKind, Run } from '../run/index.js';
import { describeMicroflow } from './describe.js';
import { Interpreter } from './interpreter.js';
import { ParamReader } from './params.js';
import { Programs } from './programs.js';
import { Presenter } from './results.js';

async function runMicroflow(
  run: Run,
  microflow: Element<'microflow'>,
  params: Readonly<Record<string, unknown>>,
): Promise<unknown> {
  const interpreter = new Interpreter(run);
  const { programs, rights, lifecycle } = interpreter;
  const program = programs.get(microflow);
  const { parameters, returns } = program.flow;
  const args = await new ParamReader(interpreter, rights).readAll(parameters, params);
  // A handler with rollback goes back to here, where the parameters are as they were given.
  const value = await run.savepoint(() => interpreter.call(program, args));
  const result = returns ? await new Presenter(interpreter, rights).show(value, returns) : null;
  await lifecycle.finish();
  return result;
}

const toAction = (microflow: Element<'microflow'>): Action => ({
  kind: 'microflow',
  name: microflow.name.text,
  roles: microflow.roles.map(({ text }) => text),
  describe: (session) =>
    describeMicroflow(session, Programs.of(session.schema.domain).get(microflow).flow, microflow.documentation),
  run: (run, params) => runMicroflow(run, microflow, params),
});

export const microflowKind: ActionKind = {
  actions: ({ domain }) =>
    domain.model
      .all('microflow')
      .filter(({ excluded }) => !excluded)
      .map(toAction),
};
