// How instances of workflows are shown. The console's browser code is checked against the same types.

export interface CurrentStep {
  readonly step: string;
  readonly since: string | null;
  readonly taskId?: string;
  /** The first of the active users who can complete its task. */
  readonly waitingFor?: readonly string[];
  readonly moreUsers?: number;
  /** Only for a multi user task. */
  readonly votes?: readonly { readonly by?: string; readonly outcome: string }[];
  readonly votesNeeded?: number;
  readonly calledId?: string;
  readonly timer?: string | null;
}

export interface InstanceSummary {
  readonly id: string;
  readonly workflow?: string;
  readonly name?: string;
  readonly state: string;
  readonly reason?: string;
  readonly startTime?: string;
  readonly endTime?: string;
  readonly context: { readonly object?: string; readonly id: string };
  readonly at: readonly CurrentStep[];
}

export interface PastStep {
  readonly state: 'Completed' | 'Aborted' | 'Failed';
  readonly outcome?: string;
  readonly reason?: string;
  readonly step: string;
  readonly time: string | null;
  readonly by?: string;
}

export interface InstanceDetails extends InstanceSummary {
  readonly operations: readonly string[];
  /** Each is named after its step or its event subprocess. */
  readonly timers?: readonly { readonly name: string; readonly time: string | null }[];
  /** Newest first. */
  readonly history: readonly PastStep[];
}
