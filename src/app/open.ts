import type { RunSettings } from '../common/run-settings.js';
import { Runtime, type RuntimeParts } from '../runtime/index.js';
import { NATIVE_BLOCKS } from './blocks.js';

const PARTS: RuntimeParts = {
  languages: {
    flow: async () => (await import('../flow/language.js')).flowLanguage(NATIVE_BLOCKS),
    genexus: async () => (await import('../genexus/language.js')).genexusLanguage,
    gnn: async () => (await import('../gnn/language.js')).gnnLanguage,
  },
  handlers: async () => (await import('../microflows/interpreter.js')).RECORD_HANDLERS,
  actionKinds: [
    async () => (await import('../microflows/action-kind.js')).microflowKind,
    async () => (await import('../flow/action-kind.js')).flowActions(NATIVE_BLOCKS),
  ],
  jobKinds: {
    'workflow users': async () => (await import('../workflows/stranded-tasks.js')).strandedTaskJobs,
    workflow: async () => (await import('../microflows/workflow-jobs.js')).WORKFLOW_JOBS.steps,
    'workflow handler': async () => (await import('../microflows/workflow-jobs.js')).WORKFLOW_JOBS.handlers,
    'workflow change': async () => (await import('../workflows/follow-up.js')).followUpJobs,

    schedule: async () => (await import('../jobs/schedules/kind.js')).scheduleJobs,
    mail: async () => (await import('../integration/mail/kind.js')).mailJobs,
    webhook: async () => (await import('../integration/webhooks/kind.js')).webhookJobs,
    'password link': async () => (await import('../integration/mail/password-links.js')).passwordLinkJobs,
    'password request': async () => (await import('../integration/mail/password-links.js')).passwordRequestJobs,
    call: async () => (await import('../microflows/queues/call-job.js')).callJobs,
  },
};

/** Opens a workspace with every language registered. */
export const openRuntime = (target: string, settings: RunSettings = {}, hasOneCaller = false): Promise<Runtime> =>
  Runtime.open(target, PARTS, settings, hasOneCaller);
