import { handlerJobs, type Interpreter, stepJobs } from '../workflows/index.js';
import { newObjectContext } from './interpreter.js';
import { Programs } from './programs.js';
import { workflowLogic } from './workflow-logic.js';

const interpreter: Interpreter = (run) => ({
  logic: workflowLogic(Programs.of(run.session.schema.domain)),
  objects: newObjectContext(run),
});

export const WORKFLOW_JOBS = { steps: stepJobs(interpreter), handlers: handlerJobs(interpreter) };
