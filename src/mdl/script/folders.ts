import { listSome, plural, sameName } from '../../common/text.js';
import { withFolder } from '../model/edits.js';
import { bareName, type Element, folderOf, moduleOf } from '../model/elements.js';
import { Problem } from '../problems.js';
import { renameElement } from '../rename/rename.js';
import type { LocatedText, Span } from '../source.js';
import type { Destination, Filing, Placed } from '../syntax/statements.js';
import type { PendingModel } from './pending-model.js';

/** Moves an element, and returns its new name. */
function moveTo(pending: PendingModel, element: Element, { module, folder }: Destination, at: Span): string {
  const into = module && pending.model.require('module', module).name.text;
  const name = into
    ? renameElement(pending, element, { text: `${into}.${bareName(element.name.text)}`, at })
    : element.name.text;
  if (element.kind !== 'entity')
    pending.put(withFolder(pending.model.require(element.kind, { text: name, at }), folder), at);
  return name;
}

/** Lists a folder's contents. A folder is not an element: it exists for as long as a document names it. */
function contentsOf({ model }: PendingModel, module: LocatedText, path: string): Element[] {
  const { text } = model.require('module', module).name;
  const isInside = (folder = ''): boolean => sameName(`${folder}/`.slice(0, path.length + 1), `${path}/`);
  return [...model.elements()].filter((one) => moduleOf(one) === text && isInside(folderOf(one)));
}

export function moveToFolder(pending: PendingModel, statement: Placed<Filing>): string {
  const { at } = statement;
  if (statement.kind === 'move') {
    const { target, name, to } = statement;
    const element = pending.model.find(target, name.text);
    if (!element) return pending.skipMissing(target, name);
    return `Moved ${target}: ${moveTo(pending, element, to, at)}${to.folder ? ` to folder ${to.folder}` : ''}`;
  }
  const { module, path } = statement;
  const contents = contentsOf(pending, module, path);
  if (statement.kind === 'drop-folder') {
    if (contents.length === 0) return `Dropped folder: ${path} in ${module.text}`;
    const names = listSome(contents.map(({ name }) => name.text));
    throw new Problem('in-use', at, `The folder ${path} still holds ${names}. Move or drop them first.`);
  }
  for (const element of contents) {
    const below = (folderOf(element) ?? '').slice(path.lastIndexOf('/') + 1);
    const folder = [statement.to.folder, below].filter(Boolean).join('/');
    moveTo(pending, pending.model.byId(element.id) ?? element, { ...statement.to, folder }, at);
  }
  return `Moved folder: ${path}, with ${plural(contents.length, 'document')}`;
}
