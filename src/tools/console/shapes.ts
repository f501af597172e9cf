// The replies of the console's tools. The browser code is checked against the same types.

export interface DocumentName {
  readonly language: string;
  readonly kind: string;
  readonly name: string;
}

export interface DiagramLink {
  readonly name: string;
  /** The `id` of an entity. */
  readonly to: string;
  readonly kind: 'one' | 'many' | 'extends';
}

export interface DiagramEntity {
  readonly id: string;
  readonly module: string;
  readonly name: string;
  readonly kind: 'stored' | 'transient' | 'view' | 'built-in';
  /** The document that defines it. */
  readonly document?: DocumentName;
  readonly attributes: readonly { readonly name: string; readonly type: string }[];
  readonly links: readonly DiagramLink[];
}

export interface GraphNode {
  readonly kind: 'start' | 'action' | 'choice' | 'loop' | 'end';
  readonly text: string;
  /** For a step of a workflow: its id, and how instances stand there. */
  readonly id?: string;
  readonly mark?: 'done' | 'active' | 'failed';
  readonly note?: string;
  /** The nodes that lead here, by their place in the list. */
  readonly from: readonly { readonly node: number; readonly label?: string }[];
}

export interface Viewing {
  readonly at: string;
  readonly viewer: string;
  readonly user: string;
  readonly tool: string;
  readonly objectName?: string;
}

export interface ServerActivity {
  readonly since: string;
  readonly tools: readonly { tool: string; calls: number; errors: number; p50Ms: number; p95Ms: number }[];
  readonly recent: readonly { at: string; tool: string; caller: string; milliseconds: number; errorCode?: string }[];
}
