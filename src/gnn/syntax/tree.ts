import type { Tensor } from '../tensor.js';

export interface GnnVariable {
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

export interface GnnEdge {
  readonly source: string;
  readonly target: string;
  readonly kind: EdgeKind;
  readonly label?: string;
  readonly line: number;
}

/** One line of the Connections section. Groups and chains make several edges. */
export interface GnnConnection {
  readonly text: string;
  readonly edges: readonly GnnEdge[];
  readonly line: number;
}

/** `name=value` or `key: value`. A value that is not made of numbers stays text, and is never evaluated. */
export interface GnnAssignment {
  readonly name: string;
  readonly text: string;
  readonly tensor?: Tensor;
  /** Why a value that looks like a tensor is not a valid one. */
  readonly fault?: string;
  readonly line: number;
}

export interface GnnLine {
  readonly text: string;
  readonly line: number;
}

export interface GnnSection {
  /** The standard spelling, where the section is a standard one. */
  readonly name: string;
  readonly isStandard: boolean;
  /** The line of the heading. The text starts on the next one. */
  readonly line: number;
  readonly text: string;
}

export interface UnreadableLine extends GnnLine {
  readonly section: string;
}

export interface GnnModel {
  readonly modelName: string | null;
  readonly section: string | null;
  readonly version: string | null;
  readonly frontMatter: string | null;
  readonly sections: readonly GnnSection[];
  readonly comments: readonly GnnLine[];
  readonly variables: readonly GnnVariable[];
  readonly connections: readonly GnnConnection[];
  readonly parameters: readonly GnnAssignment[];
  readonly modelParameters: readonly GnnAssignment[];
  readonly ontology: readonly GnnAssignment[];
  readonly time: Readonly<Record<string, string | true>>;
  readonly unreadable: readonly UnreadableLine[];
}

export const edgesOf = (model: GnnModel): GnnEdge[] => model.connections.flatMap(({ edges }) => edges);

/** If a name is given twice, the later value wins. */
export const byName = (assignments: readonly GnnAssignment[]): Map<string, GnnAssignment> =>
  new Map(assignments.map((assignment) => [assignment.name, assignment]));

export const sectionText = (model: GnnModel, name: string): string =>
  model.sections
    .filter((section) => section.name === name)
    .map(({ text }) => text.trim())
    .join('\n');

export const titleOf = (model: GnnModel): string => model.modelName ?? model.section ?? 'Unnamed model';
