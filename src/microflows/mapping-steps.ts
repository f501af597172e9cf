import { isUtf8 } from 'node:buffer';
import { overLimit } from '../common/limits.js';
import { exportJson, importJson, MAPPING_LIMITS, type MappingHost } from '../integration/index.js';
import type { BoundExpression, BoundImport, BoundRestCall, StepOf } from '../mdl/microflow/bound.js';
import { FILE_ENTITY } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import { actionFailed, LiveObject, type MicroflowValue, objectsOf } from '../objects/index.js';
import { OUTBOUND_LIMITS, type OutboundResponse } from '../run/index.js';
import type { Activation } from './activation.js';
import { bytesOf, type Contents, contentsOf, sizeOf, storeFile } from './built-in/files.js';
import { memberNamed, readMember } from './built-in/members.js';
import { compileExpression } from './expressions/compile.js';
import { mappingHost } from './mapping-host.js';
import { createObject } from './object-steps.js';
import { compileCount } from './step-arguments.js';

// Loaded when a microflow first uses a mapping, or a file in a request.

const hostOf = ({ context, programs, rights }: Activation): MappingHost =>
  mappingHost(context, programs, rights !== undefined);

const evaluate = async (call: Activation, expression: BoundExpression | undefined): Promise<MicroflowValue> =>
  expression ? call.value(compileExpression(expression)) : null;

/** `value` is a file document or a Binary. */
async function bytesIn(call: Activation, value: MicroflowValue, most: number): Promise<Buffer> {
  const contents = value instanceof LiveObject ? await contentsOf(call, value) : (value as Contents | null);
  if (contents === null) throw actionFailed('The file has no contents.');
  if (sizeOf(contents) > most) throw overLimit('The file has too many bytes', most);
  return bytesOf(call, contents);
}

async function textIn(call: Activation, source: MicroflowValue): Promise<string> {
  if (!(source instanceof LiveObject)) return String(source ?? '');
  if (!call.domain.isA(source.entity, FILE_ENTITY))
    return String((await readMember(call, source, memberNamed(call, source, 'Content'))) ?? '');
  const bytes = await bytesIn(call, source, MAPPING_LIMITS.characters);
  if (!isUtf8(bytes)) throw actionFailed('The file is not in UTF-8, as JSON must be.');
  return bytes.toString();
}

export async function importText(call: Activation, use: BoundImport, text: string): Promise<MicroflowValue> {
  const { mapping, commit, gives } = use;
  const objects = await importJson(hostOf(call), mapping, text, {
    commit,
    parameter: objectsOf(await evaluate(call, use.parameter))[0],
    isSingle: gives === 'object',
    offset: await compileCount(use.offset)(call),
    // To Mendix, an amount of 0 is no limit.
    limit: gives === 'first' ? 1 : (await compileCount(use.limit)(call)) || undefined,
  });
  return gives === 'list' ? objects : (objects[0] ?? null);
}

export async function runMappingStep(call: Activation, step: StepOf<'import' | 'export'>): Promise<MicroflowValue> {
  if (step.kind === 'import')
    return importText(call, step.import, await textIn(call, await evaluate(call, step.source)));
  const json = await exportJson(hostOf(call), step.mapping, await evaluate(call, step.value));
  if (step.file) {
    const [file] = objectsOf(await evaluate(call, step.file));
    if (!file) throw actionFailed('The file document to export into is empty.');
    await storeFile(call, file, Buffer.from(json));
  }
  return json;
}

export async function requestContent(
  call: Activation,
  { mapping, value }: NonNullable<BoundRestCall['content']>,
): Promise<string | Buffer> {
  const given = await evaluate(call, value);
  return mapping ? exportJson(hostOf(call), mapping, given) : bytesIn(call, given, OUTBOUND_LIMITS.bodyBytes);
}

export async function responseFile(
  call: Activation,
  entity: Entity,
  response: OutboundResponse,
): Promise<MicroflowValue> {
  const { secrets } = call.run;
  // A service may repeat a credential in any answer. Latin-1 keeps every other byte as it is.
  const bytes = Buffer.from(secrets.scrubAnswer(response.bytes.toString('latin1')), 'latin1');
  const [, name] = /filename="?([^";\\/]+)"?\s*(;|$)/i.exec(response.headers.get('content-disposition') ?? '') ?? [];
  const file = await createObject(call, entity);
  if (file) await storeFile(call, file, bytes, name && secrets.scrubAnswer(name));
  return file;
}
