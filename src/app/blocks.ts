import { gnnStep } from '../gnn/step-block.js';
import type { NativeBlock } from '../run/index.js';

/** The blocks that other parts add to the flow language. */
export const NATIVE_BLOCKS: readonly NativeBlock[] = [gnnStep];
