import { ModelwrightError } from '../../common/errors.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { attributesIn, structureOf } from '../model/structure.js';
import { assemble } from './assemble.js';

/** Objects by name, every object, or those that differ from what was imported. */
export type ExportSelection = readonly GxObject[] | 'all' | 'changed';

export interface Package {
  readonly xml: string;
  readonly objects: readonly GxObject[];
  readonly warnings: readonly string[];
}

/** Adds what GeneXus needs to import the objects: a transaction's attributes, and any new modules. */
function withDependencies(
  kb: KnowledgeBase,
  objects: readonly GxObject[],
  isNew: (module: GxObject) => boolean,
): GxObject[] {
  const all = new Set(objects);
  for (const object of all) {
    const module = kb.exactly('Module', object.module);
    if (module && isNew(module)) all.add(module);
    if (object.type !== 'Transaction') continue;
    for (const { name } of attributesIn(structureOf(kb, object))) {
      const attribute = kb.exactly('Attribute', name);
      if (attribute) all.add(attribute);
    }
  }
  return [...all];
}

function deletionWarnings(kb: KnowledgeBase): string[] {
  const gone = new Set(kb.envelopes.flatMap(({ slots }) => [...slots.keys()]).filter((id) => !kb.get(id)));
  return gone.size === 0
    ? []
    : [
        `An export cannot carry a deletion. ${gone.size} of the imported objects are gone here: delete them in GeneXus too.`,
      ];
}

export function packageOf(kb: KnowledgeBase, selection: ExportSelection): Package {
  const isChanged = (object: GxObject): boolean => kb.isChanged(object);
  const chosen = selection === 'changed' ? kb.objects.filter(isChanged) : selection;
  const objects = chosen === 'all' ? kb.objects : withDependencies(kb, chosen, isChanged);
  const warnings = typeof selection === 'string' ? deletionWarnings(kb) : [];
  if (objects.length > 0 || (selection === 'all' && kb.envelopes.length > 0)) {
    return { xml: assemble(objects, kb.envelopes, selection === 'all'), objects, warnings };
  }
  const reason =
    kb.objects.length === 0
      ? 'There are no GeneXus objects to export.'
      : 'No object has changed since it was imported.';
  throw new ModelwrightError('NOT_FOUND', [reason, ...warnings].join(' '), {
    hint: kb.objects.length === 0 ? undefined : 'Name the objects to export, or ask for all (--all).',
  });
}
