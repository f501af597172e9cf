import type { CheckedModel } from '../check/check.js';
import { nodesOf, type VariableNode } from '../graph.js';
import { type Content, type Markup, markup, onLines } from '../markup.js';
import { edgesOf, type GnnAssignment, type GnnEdge, sectionText, titleOf } from '../syntax/tree.js';

const PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n';
const NODE_FIELDS = ['role', 'dimensions', 'type', 'term', 'comment'] as const;
const FREE_SECTIONS = ['ModelAnnotation', 'Equations', 'Footer', 'Signature'];

const attributes = (values: Readonly<Record<string, Content>>): Markup =>
  markup`${Object.entries(values).map(([name, value]) => value !== undefined && value !== null && markup` ${name}="${value}"`)}`;

const element = (name: string, values: Readonly<Record<string, Content>>, text?: Content): Markup =>
  text ? markup`<${name}${attributes(values)}>${text}</${name}>` : markup`<${name}${attributes(values)}/>`;

const list = (name: string, items: readonly Markup[], depth = 1): Markup =>
  markup`<${name}>${onLines(items, '  '.repeat(depth + 1))}\n${'  '.repeat(depth)}</${name}>`;

/** A tensor's numbers are in row-major order, as written. */
export function toXml({ model, kind, discrete }: CheckedModel): string {
  const value = ({ name, text, tensor }: GnnAssignment): Markup => {
    const order = Object.hasOwn(discrete.transitions, name) ? discrete.transitions[name]?.order : undefined;
    return element('parameter', { name, shape: tensor?.shape.join(' '), order }, tensor?.data.join(' ') ?? text);
  };
  const variables = model.variables.map(({ name, dimensions, type, default: filling, comment }) =>
    element('variable', { name, dimensions: dimensions.join(','), type, default: filling }, comment),
  );
  const sections = [
    ...FREE_SECTIONS.map((name) => ({ name, text: sectionText(model, name) })).filter(({ text }) => text),
    ...model.sections.filter(({ isStandard }) => !isStandard),
  ];
  const parts = [
    model.frontMatter !== null && element('frontMatter', {}, model.frontMatter),
    list('variables', variables),
    list(
      'connections',
      edgesOf(model).map(({ source, target, kind, label }) => element('connection', { source, target, kind, label })),
    ),
    list('parameters', model.parameters.map(value)),
    list('modelParameters', model.modelParameters.map(value)),
    list(
      'time',
      Object.entries(model.time).map(([name, text]) => element('setting', { name }, text !== true && text)),
    ),
    list(
      'ontology',
      model.ontology.map(({ name, text }) => element('term', { variable: name }, text)),
    ),
    list(
      'sections',
      sections.map(({ name, text }) => element('section', { name }, text.trim())),
    ),
    list(
      'comments',
      model.comments.map(({ line, text }) => element('comment', { line }, text)),
    ),
  ];
  const head = attributes({ name: model.modelName, section: model.section, version: model.version, kind });
  return PROLOGUE + markup`<gnnModel${head}>${onLines(parts, '  ')}\n</gnnModel>\n`.text;
}

/** Graph libraries refuse mixed graphs, so every edge is directed and keeps its true kind as data. */
function graphOf(checked: CheckedModel): { nodes: VariableNode[]; edges: GnnEdge[] } {
  return { nodes: nodesOf(checked), edges: edgesOf(checked.model) };
}

export function toGraphml(checked: CheckedModel): string {
  const { nodes, edges } = graphOf(checked);
  const key = (id: string, owner: string): Markup =>
    element('key', { id, for: owner, 'attr.name': id, 'attr.type': 'string' });
  const data = (name: string, text?: string): Content => text && element('data', { key: name }, text);
  const keys = [
    key('name', 'graph'),
    ...NODE_FIELDS.map((id) => key(id, 'node')),
    key('kind', 'edge'),
    key('label', 'edge'),
  ];
  const items = [
    data('name', titleOf(checked.model)),
    ...nodes.map((node) =>
      element(
        'node',
        { id: node.name },
        NODE_FIELDS.map((field) => data(field, node[field])),
      ),
    ),
    ...edges.map(({ source, target, kind, label }) =>
      element('edge', { source, target }, [data('kind', kind), data('label', label)]),
    ),
  ];
  const body = markup`<graphml xmlns="http://graphml.graphdrawing.org/xmlns">${onLines(keys, '  ')}
  <graph edgedefault="directed">${onLines(items, '    ')}
  </graph>
</graphml>
`;
  return PROLOGUE + body.text;
}

export function toGexf(checked: CheckedModel): string {
  const { nodes, edges } = graphOf(checked);
  const declare = (owner: string, ids: readonly string[]): Markup =>
    element(
      'attributes',
      { class: owner },
      ids.map((id) => element('attribute', { id, title: id, type: 'string' })),
    );
  const values = (entries: readonly (readonly [string, string])[]): Markup =>
    element(
      'attvalues',
      {},
      entries.map(([id, value]) => element('attvalue', { for: id, value })),
    );
  const parts = [
    declare('node', NODE_FIELDS),
    declare('edge', ['connection']),
    list(
      'nodes',
      nodes.map((node) =>
        element('node', { id: node.name, label: node.name }, values(NODE_FIELDS.map((field) => [field, node[field]]))),
      ),
      2,
    ),
    list(
      'edges',
      edges.map(({ source, target, kind, label }, id) =>
        element('edge', { id, source, target, label }, values([['connection', kind]])),
      ),
      2,
    ),
  ];
  const body = markup`<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">
  <meta><description>${titleOf(checked.model)}</description></meta>
  <graph mode="static" defaultedgetype="directed">${onLines(parts, '    ')}
  </graph>
</gexf>
`;
  return PROLOGUE + body.text;
}
