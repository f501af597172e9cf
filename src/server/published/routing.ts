import { ModelwrightError } from '../../common/errors.js';
import { memoizeByObject } from '../../common/memoize.js';
import { compareText } from '../../common/text.js';
import type { Domain } from '../../mdl/model/domain.js';
import { servedServices } from '../../mdl/published/bind-service.js';
import type { BoundService } from '../../mdl/published/bound.js';
import type { Segment } from '../../mdl/published/paths.js';

type Operation = BoundService['operations'][number];

export interface Route {
  readonly service: BoundService;
  /** Those at the address, whatever their method. */
  readonly operations: readonly Operation[];
}

/** Fixed text comes before a parameter, from the left. */
const rankOf = ({ segments }: Operation): string => segments.map(({ isParameter }) => Number(isParameter)).join('');

const tableOf = memoizeByObject((domain: Domain): Route[] =>
  servedServices(domain)
    .sort((a, b) => b.base.length - a.base.length)
    .map((service) => ({
      service,
      operations: service.operations.toSorted((a, b) => compareText(rankOf(a), rankOf(b))),
    })),
);

const starts = (parts: readonly string[], segments: readonly Segment[]): boolean =>
  segments.every(({ text, isParameter }, index) => (isParameter ? Boolean(parts[index]) : parts[index] === text));

/** Each part is decoded by itself, so that a value may hold a slash. */
export function partsOf({ pathname }: URL): string[] {
  try {
    return pathname.replace(/\/$/, '').split('/').slice(1).map(decodeURIComponent);
  } catch {
    throw new ModelwrightError('INVALID_ARGUMENT', 'The path is not percent-encoded UTF-8.');
  }
}

/** Undefined if the address lies in no service. */
export function findRoute(domain: Domain, parts: readonly string[]): Route | undefined {
  const routes = tableOf(domain)
    .filter(({ service }) => starts(parts, service.base))
    .map(({ service, operations }) => ({
      service,
      operations: operations.filter(({ segments }) => segments.length === parts.length && starts(parts, segments)),
    }));
  return routes.find(({ operations }) => operations.length > 0) ?? routes[0];
}

export const operationFor = ({ operations }: Route, method: string): Operation | undefined =>
  operations.find((one) => one.method === method) ??
  (method === 'HEAD' ? operations.find((one) => one.method === 'GET') : undefined);
