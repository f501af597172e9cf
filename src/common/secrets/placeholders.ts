// A model's text holds `[secret NAME]` where a credential belongs. The value is stored apart.

export const PLACEHOLDERS = /\[secret (\w{1,500})\]/g;

export const placeholderOf = (name: string): string => `[secret ${name}]`;

/** As an environment variable can spell it: `Shop.ApiKey` is `SHOP_APIKEY`. */
export const toSecretName = (text: string): string => text.toUpperCase().replace(/[^A-Z0-9_]+/g, '_');

/** After the document and the name that the credential stands under in it. */
export const secretNameAt = (document: string, key: string): string =>
  toSecretName(key ? `${document}_${key}` : document);

export const secretNamesIn = (text: string): string[] =>
  text.includes('[secret ') ? Array.from(text.matchAll(PLACEHOLDERS), ([, name = '']) => toSecretName(name)) : [];

export const hasPlaceholder = (text: string): boolean => secretNamesIn(text).length > 0;

/** Only for the model's own text. A placeholder in a caller's value must stay text. */
export const fillPlaceholders = (text: string, valueFor: (name: string) => string): string =>
  text.replace(PLACEHOLDERS, (_, name: string) => valueFor(toSecretName(name)));

/** What stands for a password in text that was written in stored format 2. */
export const isFormat2Mark = (text: string): boolean => /^\[password [0-9a-f]{12}\]$/.test(text);
