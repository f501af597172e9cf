import { cached } from '../../common/collections.js';
import type { Domain } from '../model/domain.js';
import { bareName, type Element } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import { catchProblem, Problem } from '../problems.js';
import { named } from '../references/logic-references.js';
import { scanDocument } from '../references/scan-documents.js';
import type { LocatedText } from '../source.js';
import { bindAuthentication, bindOperation } from './bind-operation.js';
import type { BoundCall, BoundService } from './bound.js';
import { parseService } from './parse-service.js';
import { printPath, refuseOwnPath, type Segment, segmentsOf, shapeOf } from './paths.js';
import type { WrittenOperation, WrittenService } from './tree.js';

type Service = Element<'published rest service'>;

const bound = new WeakMap<Domain, Map<Service, BoundService>>();

function referencesIn(domain: Domain, { resources, authentication }: WrittenService): ModelReference[] {
  return [
    ...named(domain, 'microflow', authentication?.microflow?.microflow, 'call'),
    ...resources
      .flatMap(({ operations }) => operations)
      .flatMap(({ microflow, importMapping, exportMapping }) => [
        ...named(domain, 'microflow', microflow, 'call'),
        ...named(domain, 'import mapping', importMapping, 'uses'),
        ...named(domain, 'export mapping', exportMapping, 'uses'),
      ]),
  ];
}

function baseOf({ name }: Service, { path }: WrittenService): Segment[] {
  const base = path ? segmentsOf(path) : [];
  if (!path || base.length === 0 || base.some(({ isParameter }) => isParameter)) {
    const message = `${name.text} needs a Path of fixed text, such as 'rest/orders/v1'.`;
    throw new Problem('invalid-definition', (path ?? name).at, message);
  }
  refuseOwnPath(base, path);
  return base;
}

function bindOperations(
  domain: Domain,
  { resources }: WrittenService,
  base: readonly Segment[],
  errors: Problem[],
): BoundService['operations'] {
  const byAddress = new Map<string, BoundService['operations'][number]>();
  const add = (resource: LocatedText, operation: WrittenOperation): void => {
    const { method, path, commit = 'with events', isDeprecated = false } = operation;
    const segments = [...base, ...segmentsOf(resource), ...segmentsOf(path)];
    if (base.length > 0) refuseOwnPath(segments, path);
    const [key, address] = [
      `${method} ${shapeOf(segments)}`,
      { method, segments, resource: resource.text, at: path.at },
    ];
    if (byAddress.has(key))
      throw new Problem('duplicate-name', path.at, `Two operations answer ${method} ${printPath(segments)}.`);
    catchProblem(
      () =>
        byAddress.set(key, {
          kind: 'operation',
          ...address,
          ...bindOperation(domain, operation, segments),
          commit,
          isDeprecated,
        }),
      (problem) => {
        errors.push(problem);
        byAddress.set(key, { kind: 'broken', ...address, reason: problem.text });
      },
    );
  };
  for (const { name, operations } of resources) {
    for (const operation of operations)
      catchProblem(
        () => add(name, operation),
        (problem) => errors.push(problem),
      );
  }
  return [...byAddress.values()];
}

function bind(domain: Domain, element: Service): BoundService {
  const [written, errors] = parseService(element);
  const references = errors.length > 0 ? scanDocument(domain, element).references : referencesIn(domain, written);
  const { isEnabled = true, authentication = { admitsGuests: false, takesSession: true } } = written;
  let base: Segment[] = [];
  let microflow: BoundCall | undefined;
  const attempt = (work: () => void): void => catchProblem(work, (problem) => errors.push(problem));
  if (errors.length === 0)
    attempt(() => {
      base = baseOf(element, written);
    });
  attempt(() => {
    microflow = authentication.microflow && bindAuthentication(domain, authentication.microflow);
  });
  const off = element.excluded
    ? 'It is excluded.'
    : isEnabled
      ? undefined
      : `It is off. To serve it: alter ${element.kind} ${element.name.text} set Enabled = true;`;
  return {
    element,
    title: written.title || bareName(element.name.text),
    version: written.version || '1.0.0',
    base,
    isEnabled: off === undefined,
    whyNotServed: off ?? errors[0]?.text,
    authentication: { ...authentication, microflow },
    operations: bindOperations(domain, written, base, errors),
    errors,
    references,
  };
}

/** It never throws, however wrong the service is. */
export const bindService = (domain: Domain, element: Service): BoundService =>
  cached(
    cached(bound, domain, () => new Map()),
    element,
    () => bind(domain, element),
  );

export const servedServices = (domain: Domain): BoundService[] =>
  domain.model
    .all('published rest service')
    .map((element) => bindService(domain, element))
    .filter(({ whyNotServed }) => whyNotServed === undefined);
