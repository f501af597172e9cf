import { ModelwrightError } from '../../common/errors.js';
import { memoizeByObject } from '../../common/memoize.js';
import { fillPlaceholders, hasPlaceholder, secretNamesIn } from '../../common/secrets/placeholders.js';
import { replaceMdlCredentials } from '../../mdl/credentials.js';
import { fromDocument, toDocument } from '../../mdl/documents.js';
import type { Element } from '../../mdl/model/elements.js';
import { Model } from '../../mdl/model/model.js';
import { type ElementText, placeholdersIn, withPlaceholders } from '../decode/element-text.js';

/** Returns a document's credentials, by the name in the placeholder that readers see for each. */
function credentialsIn(text: ElementText | undefined): Map<string, string> {
  const values = new Map<string, string>();
  const remember = (placeholder: string, value: string): unknown =>
    values.set(secretNamesIn(placeholder).join(), value);
  if (text) withPlaceholders(text, remember).write(new Map(), () => {});
  return values;
}

/** Mendix has no placeholders. So each one that is written back is replaced by the credential that it stood for. */
export function withCredentials(model: Model, base: Model, texts: readonly ElementText[]): Model {
  const filled = new Model(model);
  for (const document of model.notIn(base).map(toDocument)) {
    const { kind, name } = document;
    if (!hasPlaceholder(document.text)) continue;
    const values = credentialsIn(texts.find((one) => one.kind === kind && one.name === name));
    const text = fillPlaceholders(document.text, (secret) => {
      const value = values.get(secret);
      if (value !== undefined) return value.replaceAll("'", "''");
      throw new ModelwrightError('UNKNOWN_SECRET', `In Studio Pro, the ${kind} ${name} holds no secret ${secret}.`, {
        hint: 'Nothing was changed. Use a constant, and give it its value in Studio Pro.',
      });
    });
    filled.put(fromDocument({ ...document, text }));
  }
  return filled;
}

/** Cached, because each query of a script needs the model without credentials again. */
const shownForm = memoizeByObject((element: Element): Element => {
  const document = toDocument(element);
  const placeholderFor = placeholdersIn(document.name);
  const text = replaceMdlCredentials(document, ({ key, value }) => placeholderFor(key, value));
  return text === document.text ? element : fromDocument({ ...document, text });
});

/** Hides the credentials from the queries of a script that writes, whose model has the real values. */
export function withoutCredentials(model: Model): Model {
  const shown = new Model(model);
  for (const element of model.elements()) {
    const form = shownForm(element);
    if (form !== element) shown.put(form);
  }
  return shown;
}
