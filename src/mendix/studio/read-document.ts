import { chunks } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { isObject } from '../../common/text.js';
import { bareName } from '../../mdl/model/elements.js';
import { asElements } from '../encode/element-form.js';
import { MENDIX_LIMITS } from '../limits.js';
import { Part } from '../part.js';
import { DOCUMENT_TYPES, DOMAIN_MODEL, moduleName, type UnitName } from '../project.js';
import { isNotFound, parseReply, type Studio, unexpected } from './studio.js';

/** For these types the stub is enough, because only their type is read. */
const COMPLETE_AS_STUB =
  /\$((?!String|Enumeration|DateTime)\w+AttributeType|\w+RuleInfo|NoCase|\w+Curve|OrthogonalPath)$/;
const ATTEMPTS = 20;

type Fields = Record<string, unknown>;

/** Whether the element at this path is read in full. One that is not stays a stub, with its type and name. */
export type Depth = (path: string, stub: Part) => boolean;

/**
 * Reads the values at the paths, one level deep. Returns `missing` if the document does not exist, or the server's
 * error.
 */
export async function readPaths(
  studio: Studio,
  { type, name }: UnitName,
  paths: readonly string[],
): Promise<Map<string, unknown> | string> {
  const values = new Map<string, unknown>();
  for (const some of chunks(paths, MENDIX_LIMITS.pathsPerRead)) {
    const text = await studio.ask(
      'ped_read_document',
      { documentType: type, documentName: name || undefined, paths: some },
      moduleName(name),
    );
    if (!text.startsWith('{')) return text;
    for (const one of new Part(parseReply('ped_read_document', text)).parts('results'))
      values.set(one.text('path'), one.json.result);
  }
  return values;
}

function stubsIn(fields: Fields, path: string): [path: string, stub: Fields][] {
  const inside = Object.entries(fields).flatMap(([key, value]): [string, unknown][] =>
    Array.isArray(value) ? value.map((item, index) => [`${path}/${key}/${index}`, item]) : [[`${path}/${key}`, value]],
  );
  return inside.filter(
    (entry): entry is [string, Fields] => isObject(entry[1]) && ('$Type' in entry[1] || '$QualifiedName' in entry[1]),
  );
}

/** Fills in the stubs, one level per call. Returns false if another writer moved an element meanwhile. */
async function expand(studio: Studio, document: UnitName, root: Fields, depth: Depth): Promise<boolean> {
  let level = stubsIn(root, '');
  for (let levels = 0; level.length > 0 && levels < MENDIX_LIMITS.nesting; levels++) {
    // The server shows no ids. A reference inside the document holds the path of its element instead.
    for (const [path, stub] of level) stub.$ID = `$id(${path})`;
    const wanted = level.filter(
      ([path, stub]) => !COMPLETE_AS_STUB.test(String(stub.$Type)) && depth(path, new Part(stub)),
    );
    const values = await readPaths(
      studio,
      document,
      wanted.map(([path]) => path),
    );
    if (typeof values === 'string') return false;
    for (const [path, stub] of wanted) {
      const fields = values.get(path);
      const isOther = (key: string): boolean =>
        isObject(fields) && key in stub && key in fields && stub[key] !== fields[key];
      if (!isObject(fields) || isOther('$Type') || isOther('$QualifiedName')) return false;
      Object.assign(stub, fields);
    }
    level = wanted.flatMap(([path, stub]) => stubsIn(stub, path));
  }
  return true;
}

async function readPage(studio: Studio, name: string): Promise<Part | undefined> {
  const depth = studio.takes('pg_read_page', 'depth') ? { depth: MENDIX_LIMITS.nesting } : {};
  const text = await studio.ask(
    'pg_read_page',
    { moduleName: moduleName(name), pageName: bareName(name), ...depth },
    moduleName(name),
  );
  if (!text.startsWith('{') && /not found|does not exist/i.test(text)) return undefined;
  return new Part({ $Type: DOCUMENT_TYPES.page, ...new Part(parseReply('pg_read_page', text)).json });
}

/** A document as Studio Pro has it now, or undefined if it has none. */
export async function readDocument(
  studio: Studio,
  document: UnitName,
  depth: Depth = () => true,
): Promise<Part | undefined> {
  if (document.type === DOCUMENT_TYPES.page) return readPage(studio, document.name);
  const lists = document.type === DOMAIN_MODEL ? ['entities', 'associations'] : [];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const top = await readPaths(studio, document, ['/', ...lists.map((list) => `/${list}`)]);
    if (typeof top === 'string') {
      if (isNotFound(top) || /Unknown document type/.test(top)) return undefined;
      throw unexpected('ped_read_document', top);
    }
    const root: Fields = { $Type: document.type, ...new Part(top.get('/')).json };
    for (const list of lists) root[list] = top.get(`/${list}`) ?? root[list];
    if (await expand(studio, document, root, depth)) return new Part(asElements(root));
  }
  throw new ModelwrightError('BUSY', `${document.name} kept changing in Studio Pro while it was read.`, {
    hint: 'Someone else is working on it. Try again.',
  });
}
