/** Matches the characters that XML 1.0 cannot hold, even as character references. */
export const NOT_IN_XML = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const SPECIAL = {
  text: /[&<>]/g,
  /** Also safe between double quotes, though a parser turns tabs and line breaks there into spaces. */
  anywhere: /[&<>"]/g,
  attribute: /[&<>"'\t\r\n]/g,
};

/** Escapes text for XML or HTML. A character that XML cannot hold becomes U+FFFD. */
export const escapeXml = (text: string, place: keyof typeof SPECIAL): string =>
  text
    .replace(NOT_IN_XML, '\uFFFD')
    .replace(SPECIAL[place], (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
