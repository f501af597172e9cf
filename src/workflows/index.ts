// The instances of workflows, with their tasks and timers.

export { performActivity } from './activities.js';
export { handlerJobs, stepJobs } from './job-kinds.js';
export type { Interpreter, WorkflowLogic } from './logic.js';
export type { CurrentStep, InstanceDetails, InstanceQuery, InstanceSummary } from './oversight.js';
export { type ListedTask, listTasks } from './task-list.js';
export { completeTask, findTask } from './tasks.js';
