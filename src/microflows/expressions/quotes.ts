/** In Java's patterns, quotes make text literal, and two of them are one. */
export const unquote = (quoted: string): string => (quoted === "''" ? "'" : quoted.slice(1, -1).replaceAll("''", "'"));
