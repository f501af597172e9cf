import type { ApplyOptions } from '../../authoring/index.js';
import type { Diagnostic } from '../../common/diagnostic.js';
import type { Runtime } from '../../runtime/index.js';
import type { ChangeEffects, ChangeResult } from '../../workspace/write-path.js';
import type { Globals } from '../globals.js';

export type Imported = ChangeResult<ChangeEffects & { readonly warnings: readonly Diagnostic[] }>;

export interface ExportOptions {
  /** Only the documents of these names. */
  readonly names?: readonly string[];
  /** Everything, where a format's default is less. */
  readonly all?: boolean;
  /** Replace a file that is there. */
  readonly force?: boolean;
}

export interface Exported {
  /** A line for each thing written. */
  readonly summary: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

/** A way for models to come in and go out. Its file is loaded at every start, so it imports its work lazily. */
export interface Format {
  /** For `--type`, which settles what a path alone does not. */
  readonly name: string;
  /** The path need not exist. */
  claims(path: string): boolean;
  import?(runtime: Runtime, path: string, options: ApplyOptions): Promise<Imported>;
  export?(runtime: Runtime, path: string, options: ExportOptions): Promise<Exported>;
  /** For `-p`: the model in a workspace in memory, behind `Runtime.mirroring`. */
  open?(globals: Globals): Promise<Runtime>;
}
