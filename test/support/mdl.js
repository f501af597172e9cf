import { randomUUID } from 'node:crypto';
import { ModelwrightError } from '../../src/common/errors.ts';
import { builtInModel } from '../../src/mdl/built-ins.ts';
import { fromDocument, toDocument } from '../../src/mdl/documents.ts';
import { Model } from '../../src/mdl/model/model.ts';
import { printElement } from '../../src/mdl/print/print-element.ts';
import { Script } from '../../src/mdl/script/script.ts';
import { Source } from '../../src/mdl/source.ts';

export const run = (text, base = builtInModel(), options = {}) =>
  new Script([new Source(text)]).run(base, { newId: randomUUID, ...options });

/** The script's model as a workspace would give it back. */
export function stored(text) {
  const model = new Model();
  for (const element of run(text).model.elements()) model.put(fromDocument(toDocument(element)));
  return model;
}

/** Every element's text, by kind and name: equal for two scripts exactly when they mean the same. */
export function textsOf(model) {
  return Object.fromEntries([...model.elements()].map((one) => [`${one.kind} ${one.name.text}`, printElement(one)]));
}

export const meaning = (text) => textsOf(run(text).model);

/** `line:column message` for each error. */
export function errorsOf(text, base) {
  try {
    run(text, base);
    return [];
  } catch (error) {
    if (!(error instanceof ModelwrightError) || !error.diagnostics) throw error;
    return error.diagnostics
      .filter(({ severity }) => severity === 'error')
      .map(({ line, column, message }) => `${line}:${column} ${message}`);
  }
}
