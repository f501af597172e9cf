import type { NativeBlock } from '../../run/index.js';
import type { FlowBlock } from '../engine/types.js';
import { readShape } from '../shape.js';
import { copy, mapValues } from '../values.js';
import { CALL_BLOCKS } from './calls.js';
import { CONTROL_BLOCKS } from './control.js';
import { FILE_BLOCKS } from './files.js';
import { FUNCTION_BLOCKS } from './functions.js';
import { HTTP_BLOCKS } from './http.js';
import { JSON_BLOCKS } from './json.js';
import { LIST_BLOCKS } from './lists.js';
import { MESSAGE_BLOCKS } from './messages.js';
import { OBJECT_BLOCKS } from './objects.js';
import { RECORD_BLOCKS } from './records.js';
import { VALUE_BLOCKS } from './values.js';

const OWN = {
  ...CONTROL_BLOCKS,
  ...FUNCTION_BLOCKS,
  ...CALL_BLOCKS,
  ...RECORD_BLOCKS,
  ...HTTP_BLOCKS,
  ...MESSAGE_BLOCKS,
  ...LIST_BLOCKS,
  ...JSON_BLOCKS,
  ...OBJECT_BLOCKS,
  ...VALUE_BLOCKS,
  ...FILE_BLOCKS,
};

function fromNative(native: NativeBlock): FlowBlock {
  return {
    name: native.name,
    description: native.description,
    origin: 'core',
    properties: mapValues(native.properties, (property) => ({ kind: 'value', ...property })) as FlowBlock['properties'],
    output: native.output && readShape(native.output),
    run: async (call) => copy(await native.run(copy(call.all()), call.frame.run.shared.session)),
  };
}

export function coreBlocks(natives: readonly NativeBlock[]): Map<string, FlowBlock> {
  const own = Object.entries(OWN).map(([name, block]): FlowBlock => ({ ...block, name, origin: 'core' }));
  return new Map([...own, ...natives.map(fromNative)].map((block) => [block.name, block]));
}
