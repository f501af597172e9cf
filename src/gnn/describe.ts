import { shorten } from '../common/text.js';
import type { CheckedModel } from './check/check.js';
import { undeclaredEnds } from './check/structure.js';
import { estimate } from './estimate.js';
import { byName, edgesOf, type GnnAssignment, sectionText, titleOf } from './syntax/tree.js';
import { toNested } from './tensor.js';

const isRunnable = ({ discrete, gaussian }: CheckedModel): boolean => (discrete.model ?? gaussian) !== undefined;

/** A model as plain data. A literal of more than `mostNumbers` numbers gives only its shape. */
export function describeModel({ model, kind, discrete }: CheckedModel, mostNumbers = Infinity) {
  const plainValue = ({ tensor, text }: GnnAssignment) => {
    if (!tensor) return text;
    return tensor.data.length > mostNumbers ? { shape: tensor.shape, omitted: true } : toNested(tensor);
  };
  const valuesOf = (assignments: readonly GnnAssignment[]) =>
    Object.fromEntries([...byName(assignments)].map(([name, assignment]) => [name, plainValue(assignment)]));
  return {
    modelName: model.modelName,
    section: model.section,
    version: model.version,
    kind,
    annotation: sectionText(model, 'ModelAnnotation'),
    variables: model.variables,
    connections: model.connections.map(({ text, line }) => ({ text, line })),
    edges: edgesOf(model),
    undeclaredInConnections: [...undeclaredEnds(model).keys()].sort(),
    unreadableLines: model.unreadable
      .filter(({ section }) => section === 'Connections' || section.endsWith('Block'))
      .map(({ line }) => line),
    parameters: valuesOf(model.parameters),
    literalShapes: Object.fromEntries(
      model.parameters.flatMap(({ name, tensor }) => (tensor ? [[name, tensor.shape]] : [])),
    ),
    transitions: discrete.transitions,
    modelParameters: valuesOf(model.modelParameters),
    time: model.time,
    ontology: Object.fromEntries(model.ontology.map(({ name, text }) => [name, text])),
    equations: sectionText(model, 'Equations'),
    footer: sectionText(model, 'Footer'),
    signature: sectionText(model, 'Signature'),
    frontMatter: model.frontMatter,
    otherSections: model.sections
      .filter(({ isStandard }) => !isStandard)
      .map(({ name, line, text }) => ({ name, line, text: text.trim() })),
    comments: model.comments,
  };
}

/** With `strict`, a warning fails the model too. */
export function validationOf(checked: CheckedModel, options: { strict?: boolean; policyLength?: number } = {}) {
  const { model, kind, errorCount, warningCount, diagnostics, discrete, obstacles, annotations } = checked;
  return {
    valid: errorCount + (options.strict ? warningCount : 0) === 0,
    modelName: model.modelName,
    kind,
    errorCount,
    warningCount,
    diagnostics,
    transitions: discrete.transitions,
    runnable: isRunnable(checked),
    ...(!isRunnable(checked) && { whyNotRunnable: obstacles.slice(0, 10) }),
    ontology: annotations,
    resources: estimate(checked, options.policyLength),
  };
}

export function summaryOf(checked: CheckedModel) {
  const { model, kind, errorCount, warningCount } = checked;
  const [opening = ''] = sectionText(model, 'ModelAnnotation').split(/\n\s*(?:\n|[-*] )/, 1);
  const cut = shorten(opening.replace(/\s+/g, ' '), 200);
  return {
    modelName: titleOf(model),
    kind,
    // Cut after a whole word.
    summary: cut.replace(/[,.;:]? \S*…$|:$/, '…'),
    variables: model.variables.length,
    connections: model.connections.length,
    errorCount,
    warningCount,
    runnable: isRunnable(checked),
  };
}

export type Summary = ReturnType<typeof summaryOf>;
