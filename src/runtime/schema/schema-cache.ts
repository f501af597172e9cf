import { builtInModel } from '../../mdl/built-ins.js';
import { fromDocument, MDL_LANGUAGE } from '../../mdl/documents.js';
import { Domain } from '../../mdl/model/domain.js';
import type { ElementKind } from '../../mdl/model/elements.js';
import { Model } from '../../mdl/model/model.js';
import type { Connection } from '../../storage/database.js';
import { type Edit, readEditsSince, readVersion } from '../../workspace/documents.js';
import { Layout } from './layout.js';
import { Schema } from './schema.js';

export function withEdits(base: Model, edits: readonly Edit[]): Model {
  const model = new Model(base);
  for (const { document, removed } of edits) {
    if (document.language !== MDL_LANGUAGE) continue;
    if (removed) model.remove(document.kind as ElementKind, document.name);
    else model.put(fromDocument(document));
  }
  return model;
}

/** Keeps the newest schema. Any process may change the model, so every transaction asks which version it is in. */
export class SchemaCache {
  #newest: Schema | undefined;

  async within(tx: Connection): Promise<Schema> {
    const version = await readVersion(tx);
    const known = this.#newest;
    if (known?.version === version) return known;
    // A reader whose snapshot is older than what we know starts from nothing.
    const base = known && known.version < version ? known : undefined;
    const edits = await readEditsSince(tx, base?.version ?? 0);
    const model = withEdits(base?.domain.model ?? builtInModel(), edits);
    const schema = new Schema(version, new Domain(model), await Layout.read(tx));
    if (version > (this.#newest?.version ?? -1)) this.#newest = schema;
    return schema;
  }
}
