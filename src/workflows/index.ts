// The instances of workflows, with their tasks and timers.

export { performActivity, refreshWorkflowObjects } from './activities.js';
export { contextEntityOf } from './fit.js';
export { Instance, STEP_JOB } from './instance.js';
export { handlerJobs, stepJobs } from './job-kinds.js';
export type { Interpreter, WorkflowLogic } from './logic.js';
export type { InstanceQuery } from './oversight.js';
export { startWorkflow } from './start.js';
export { type ListedTask, listTasks } from './task-list.js';
export {
  contextOf,
  instancesFor,
  overviewPageOf,
  type PageToShow,
  pageOfTask,
  standingOf,
  type TaskStanding,
} from './task-pages.js';
export { completeTask, findTask, type OpenTask, releaseTask, takeTask } from './tasks.js';
