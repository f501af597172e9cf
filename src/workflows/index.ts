// The instances of workflows, with their tasks and timers.

export { performActivity } from './activities.js';
export { historyOf, Instance } from './instance.js';
export { handlerJobs, stepJobs } from './job-kinds.js';
export type { Interpreter, WorkflowLogic } from './logic.js';
export {
  type CurrentStep,
  findInstance,
  type InstanceDetails,
  type InstanceQuery,
  type InstanceSummary,
  listInstances,
} from './oversight.js';
export type { Activity, EndedActivity, Position } from './position.js';
export { type ListedTask, listTasks } from './task-list.js';
export { completeTask, findTask, releaseTask, takeTask } from './tasks.js';
