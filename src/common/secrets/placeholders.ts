// A model's text holds `[secret NAME]` where a credential belongs. The value is stored apart.

export const PLACEHOLDERS = /\[secret (\w{1,500})\]/g;

export const placeholderOf = (name: string): string => `[secret ${name}]`;

/** Turns a text into a name that is valid for an environment variable: `Shop.ApiKey` becomes `SHOP_APIKEY`. */
export const toSecretName = (text: string): string => text.toUpperCase().replace(/[^A-Z0-9_]+/g, '_');

/** Names a secret after its document and the name that the credential is assigned to there. */
export const secretNameAt = (document: string, key: string): string =>
  toSecretName(key ? `${document}_${key}` : document);

export const secretNamesIn = (text: string): string[] =>
  text.includes('[secret ') ? Array.from(text.matchAll(PLACEHOLDERS), ([, name = '']) => toSecretName(name)) : [];

export const hasPlaceholder = (text: string): boolean => secretNamesIn(text).length > 0;

/** Use this only on the model's own text. A placeholder in a caller's value must stay literal text. */
export const fillPlaceholders = (text: string, valueFor: (name: string) => string): string =>
  text.replace(PLACEHOLDERS, (_, name: string) => valueFor(toSecretName(name)));

/** Whether the text is the placeholder that stored format 2 wrote for a password. */
export const isFormat2Mark = (text: string): boolean => /^\[password [0-9a-f]{12}\]$/.test(text);
