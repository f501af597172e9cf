import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';

/** A part of a path between two slashes: fixed text, or a `{parameter}`. */
export interface Segment {
  readonly text: string;
  readonly isParameter: boolean;
}

/** Where the server has routes of its own, with any of its options. Each covers all that lies under it. */
const OWN_PATHS = [
  ...['mcp', 'rpc', 'files', 'metrics', 'health', 'healthz', 'ready', 'readyz', 'console', 'rest-doc'],
  ...['.well-known', 'oauth', 'sso', 'account', 'assets', 'img', 'p', 'logout', 'link.js'],
  ...['index.html', 'login.html', 'password', 'forgot-password', 'owner'],
  ...['mcp', 'keys', 'discovery', 'health', 'ready', 'metrics', 'page'].map((name) => `api/v1/${name}`),
];

const FIXED = /^(?!\.{1,2}$)[\p{L}\p{N}._~!$&'()*+,;=:@ -]+$/u;

export function segmentsOf({ text, at }: LocatedText): Segment[] {
  return text
    .split('/')
    .filter((part) => part !== '')
    .map((part) => {
      const name = /^\{([\w.-]+)\}$/.exec(part)?.[1];
      if (name !== undefined || FIXED.test(part)) return { text: name ?? part, isParameter: name !== undefined };
      const message = `Between two slashes a path has plain text or one {parameter}, and no query. "${part}" is neither.`;
      throw new Problem('invalid-definition', at, message);
    });
}

export const printPath = (segments: readonly Segment[]): string =>
  `/${segments.map(({ text, isParameter }) => (isParameter ? `{${text}}` : text)).join('/')}`;

/** The same for paths that match the same addresses. */
export const shapeOf = (segments: readonly Segment[]): string =>
  printPath(segments.map((one) => (one.isParameter ? { ...one, text: '' } : one)));

export function refuseOwnPath(segments: readonly Segment[], { at }: LocatedText): void {
  const path = printPath(segments);
  const own = OWN_PATHS.find((one) => `${path}/`.startsWith(`/${one}/`));
  if (own) throw new Problem('reserved-name', at, `${path} cannot be published: the server itself answers at /${own}.`);
}
