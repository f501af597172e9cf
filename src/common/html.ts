const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** For an element's text, and for an attribute's value in either kind of quotes. */
export const escapeHtml = (text: string): string => text.replace(/["&<>']/g, (one) => ENTITIES[one] ?? '&#39;');
