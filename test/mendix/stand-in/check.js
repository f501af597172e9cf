import { walk } from './model.js';
import { workflowProblem } from './workflows.js';

const PAGE_SIZE = 100;

function* problemsIn(name, root, extra) {
  const all = [...walk(root, '', name)];
  for (const { element, path, name: qualified } of all) {
    const isMember = /^DomainModels/.test(element.$Type) && element.name !== undefined;
    if (isMember && all.find((one) => one.name === qualified).path !== path)
      yield [`Duplicate name '${element.name}'.`, path];
    if (element.$Type === 'Enumerations$Enumeration' && element.values.length === 0)
      yield ['Missing enumeration values.', '-'];
    if (element.action === null) yield ['No action defined.', path];
    if (element.splitCondition?.expression === '') yield ['A decision needs a condition.', path];
    for (const [index, rule] of (element.accessRules ?? []).entries()) {
      const isListed = (one) => rule.memberAccesses.some(({ attribute }) => attribute === `${qualified}.${one.name}`);
      if (!element.attributes.every(isListed)) yield ['Entity access is out of date.', `${path}/accessRules/${index}`];
    }
    const message =
      extra?.(element) ??
      (root.flow &&
        workflowProblem(
          element,
          all.map((one) => one.element),
        ));
    if (message) yield [message, path || '-'];
  }
  if (!root.flows) return;
  for (const { element, path } of all.filter((one) => /objects\/\d+$/.test(one.path))) {
    const count = (end) => root.flows.filter((flow) => flow[end].target === element).length;
    if (count('destination') > 1 && !element.$Type.endsWith('Merge'))
      yield ['Only a merge may have several incoming flows.', path];
    const mayEnd = /(End|Break|Continue)Event|ParameterObject/.test(element.$Type) || path.split('objects').length > 2;
    if (count('origin') < (element.splitCondition ? 2 : Number(!mayEnd))) yield ['An outgoing flow is missing.', path];
  }
}

export const problemsOf = (project, extra) =>
  project
    .documents()
    .flatMap(([name, root]) =>
      [...problemsIn(name, root, extra)].map(([message, path]) => ({ name, type: root.$Type, message, path })),
    );

function lines(problems) {
  return problems.flatMap(({ name, type, message, path }, index) => [
    ...(problems[index - 1]?.name === name ? [] : [`'${name}' (${type}):`]),
    `- [error] ${message} (at locations: ${path})`,
  ]);
}

export function checkListed(problems, { documents }) {
  const own = problems.filter(({ name, type }) =>
    documents.some((one) => one.documentName === name && one.documentType === type),
  );
  return own.length > 0 ? own.map(({ message }) => message).join('\n') : 'No errors found.';
}

/** A list of documents is accepted and ignored. */
export function checkFiltered(problems, { filters = {}, pagination: { offset = 0, size = PAGE_SIZE } = {} }) {
  const { documentType, documentNamePrefix = '' } = filters;
  const own = problems.filter(
    ({ name, type }) => name.startsWith(documentNamePrefix) && (documentType ?? type) === type,
  );
  const page = own.slice(offset, offset + Math.min(size, PAGE_SIZE));
  if (page.length === 0) return 'No errors found.';
  return [
    `Listing problems ${offset + 1}-${offset + page.length} (out of ${own.length}). Check ID: 1`,
    ...lines(page),
  ].join('\n');
}
