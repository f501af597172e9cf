import { LIMITS } from '../../common/limits.js';
import { isObject } from '../../common/text.js';
import type { Artifact } from '../../gnn/artifact.js';
import { leadingThatFit, nextOffset, sizeOf } from '../reply-size.js';
import type { ToolContext } from '../tool.js';
import { userPathOf } from './source.js';

const BUDGET = LIMITS.replyCharacters - 1000;

function firstHalf(value: unknown): unknown {
  if (typeof value === 'string') return value.slice(0, value.length >> 1).toWellFormed();
  if (Array.isArray(value)) return value.slice(0, value.length >> 1);
  return isObject(value) ? Object.fromEntries(firstHalf(Object.entries(value)) as [string, unknown][]) : value;
}

/** Halves the largest field until the reply fits, and names the fields that were cut. */
export function truncateReply(reply: object, hint: string, budget = BUDGET): object {
  const fields = Object.entries(reply).map(([name, value]) => ({
    name,
    value: value as unknown,
    size: sizeOf(value),
    isCut: false,
  }));
  while (fields.reduce((total, { size }) => total + size, 0) > budget) {
    const largest = fields.reduce((a, b) => (b.size > a.size ? b : a));
    const value = firstHalf(largest.value);
    Object.assign(largest, { value, size: sizeOf(value), isCut: true });
  }
  const cut = fields.filter(({ isCut }) => isCut).map(({ name }) => name);
  return {
    ...Object.fromEntries(fields.map(({ name, value }) => [name, value])),
    ...(cut.length > 0 && { cut, hint }),
  };
}

/** The items from `offset` that fit beside the rest of the reply. */
export function paged<Name extends string>(
  header: object,
  name: Name,
  items: readonly unknown[],
  offset: number,
): object {
  const shown = leadingThatFit(items.slice(offset), BUDGET - sizeOf(header));
  return { ...header, [name]: shown, ...nextOffset(offset, shown.length, items.length) };
}

/** Writes the files to the folder, if one is given. Otherwise the reply holds those that fit. */
export async function deliver(
  artifacts: readonly Artifact[],
  folder: string | undefined,
  context: ToolContext,
): Promise<object> {
  const files = artifacts.map(({ name, content }) => ({ name, bytes: Buffer.byteLength(content) }));
  if (folder !== undefined) {
    const paths = await (await import('../../gnn/files.js')).writeArtifacts(
      await userPathOf(folder, context),
      artifacts,
    );
    return { files: files.map((file, index) => ({ ...file, path: paths[index] })) };
  }
  let room = BUDGET - sizeOf(files) - 8000;
  const bodies = artifacts.map(({ content }) => {
    const body = typeof content === 'string' ? { content } : { base64: Buffer.from(content).toString('base64') };
    const size = sizeOf(body);
    if (size > room) return undefined;
    room -= size;
    return body;
  });
  return {
    files: files.map((file, index) => ({ ...file, ...(bodies[index] ?? { omitted: true }) })),
    ...(bodies.includes(undefined) && {
      hint: 'Some files do not fit in a reply. Ask for fewer, or pass output_directory.',
    }),
  };
}
