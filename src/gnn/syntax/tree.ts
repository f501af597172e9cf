import type { Tensor } from '../tensor.js';

export interface Variable {
  readonly name: string;
  /** As written: a size, or a symbol such as `π`, `len(π)` or `T`. */
  readonly dimensions: readonly (number | string)[];
  /** Null when none is written, which means float. */
  readonly type: string | null;
  readonly default?: string;
  readonly comment?: string;
  readonly line: number;
}

export type EdgeKind = 'directed' | 'undirected' | 'bidirectional' | 'conditional';

export interface Edge {
  readonly source: string;
  readonly target: string;
  readonly kind: EdgeKind;
  readonly label?: string;
  readonly line: number;
}

/** One line of the Connections section. Groups and chains make several edges. */
export interface Connection {
  readonly text: string;
  readonly edges: readonly Edge[];
  readonly line: number;
}

/** `name=value` or `key: value`. A value that is not made of numbers stays text, and is never evaluated. */
export interface Assignment {
  readonly name: string;
  readonly text: string;
  readonly tensor?: Tensor;
  /** Why a value that looks like a tensor is not a valid one. */
  readonly fault?: string;
  readonly line: number;
}

export interface Line {
  readonly text: string;
  readonly line: number;
}

export interface Section {
  /** The standard spelling, where the section is a standard one. */
  readonly name: string;
  readonly isStandard: boolean;
  /** The line of the heading. The text starts on the next one. */
  readonly line: number;
  readonly text: string;
}

export interface UnreadableLine extends Line {
  readonly section: string;
}

export interface GnnModel {
  readonly modelName: string | null;
  readonly section: string | null;
  readonly version: string | null;
  readonly frontMatter: string | null;
  readonly sections: readonly Section[];
  readonly comments: readonly Line[];
  readonly variables: readonly Variable[];
  readonly connections: readonly Connection[];
  readonly parameters: readonly Assignment[];
  readonly modelParameters: readonly Assignment[];
  readonly ontology: readonly Assignment[];
  readonly time: Readonly<Record<string, string | true>>;
  readonly unreadable: readonly UnreadableLine[];
}

export const edgesOf = (model: GnnModel): Edge[] => model.connections.flatMap(({ edges }) => edges);

/** If a name is given twice, the later value wins. */
export const byName = (assignments: readonly Assignment[]): Map<string, Assignment> =>
  new Map(assignments.map((assignment) => [assignment.name, assignment]));

export const sectionText = (model: GnnModel, name: string): string =>
  model.sections
    .filter((section) => section.name === name)
    .map(({ text }) => text.trim())
    .join('\n');

export const titleOf = (model: GnnModel): string => model.modelName ?? model.section ?? 'Unnamed model';
