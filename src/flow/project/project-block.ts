import { isObject } from '../../common/text.js';
import type { Document } from '../../workspace/documents.js';
import type { BlockProperty } from '../descriptor.js';
import { runAsBlock } from '../engine/call.js';
import type { FlowBlock, FlowProgram } from '../engine/types.js';
import { readHeader } from '../script/read-script.js';
import type { FlowScript } from '../script/script.js';
import { readShape } from '../shape.js';
import { member, type PlainObject, toText } from '../values.js';
import { documentPath, ownName } from './files.js';

export interface ProjectBlock extends FlowBlock {
  readonly meta: PlainObject;
  readonly document: Pick<Document, 'kind' | 'name' | 'text'>;
  readonly isJavaScript: boolean;
}

export const isProjectBlock = (block: FlowBlock): block is ProjectBlock => block.origin === 'project';

/** Returns a script that evaluates to the object with `run`. It keeps the file's line numbers. */
function javaScriptOf({ source, javaScript }: FlowScript): string | undefined {
  if (!javaScript) return undefined;
  return javaScript.isBare
    ? `${source};({ run })`
    : `${source.slice(0, javaScript.start)};${source.slice(javaScript.start)}`;
}

function propertiesIn({ properties, props }: PlainObject): Record<string, BlockProperty> {
  const written = Object.entries([properties, props].find(isObject) ?? {});
  return Object.fromEntries(
    written.filter(([key]) => key !== 'out').map(([key, one]) => [key, isObject(one) ? one : { type: toText(one) }]),
  );
}

/** `program` is not called until the first run, so that blocks can call each other and themselves. */
export function projectBlock(document: ProjectBlock['document'], program: () => FlowProgram): ProjectBlock {
  const header = readHeader(document.text);
  const { meta = {} } = header.definition;
  const code = javaScriptOf(header);
  const slots = [meta.slots, meta.children].find(Array.isArray) ?? [];
  const name = ownName(document.name);
  const run: FlowBlock['run'] = code
    ? async (call) => (await import('../sandbox/javascript-block.js')).runJavaScript(call, documentPath(document), code)
    : (call) => runAsBlock(call, program(), program().steps());
  return {
    name,
    description: toText(meta.description),
    origin: 'project',
    properties: propertiesIn(meta),
    slots: code ? slots.map((slot) => toText(member(slot, 'name') ?? slot)) : [],
    open: Boolean(meta.dynamicProperties || meta.additionalProperties),
    output:
      isObject(meta.outputs) && Object.keys(meta.outputs).length > 0
        ? readShape(meta.outputs.out ?? meta.outputs)
        : undefined,
    meta,
    document,
    isJavaScript: code !== undefined,
    run(call) {
      if (meta.mock === true) call.frame.run.useMock(name);
      return run(call);
    },
  };
}
