import { cannotRun } from '../core/index.js';
import { actionFailed } from '../objects/index.js';
import type { WorkflowLogic } from '../workflows/index.js';
import { Activation, type ProgramLookup, runProgram } from './activation.js';
import { compileExpression } from './expressions/compile.js';
import { retrieveObjects } from './retrieve-step.js';

export const workflowLogic = (programs: ProgramLookup): WorkflowLogic => ({
  evaluate: async (context, expression, slots) =>
    new Activation(context, programs, { name: '' }, slots).value(compileExpression(expression)),
  retrieve: (context, retrieve, slots) =>
    retrieveObjects(retrieve)(new Activation(context, programs, { name: '' }, slots)),
  async call(context, { name }, args) {
    const program = programs.find('microflow', name.text);
    if (!program) throw cannotRun(actionFailed(`The microflow ${name.text} is excluded.`));
    return (await context.run.savepoint(() => runProgram(context, programs, program, args))).result;
  },
});
