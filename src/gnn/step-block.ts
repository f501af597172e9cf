import type { NativeBlock } from '../run/index.js';

const listOf = (items: object): object => ({ type: 'array', items });
const BELIEFS = listOf(listOf({ type: 'number' }));

export const gnnStep: NativeBlock = {
  name: 'gnn.step',
  description: 'Lets a stored GNN model decide: gives its beliefs and an action for one observation.',
  properties: {
    model: { type: 'string', description: 'The name of a GNN model in the workspace.', required: true },
    observation: { type: 'unknown', description: 'An index or a label for each modality, in a list.', required: true },
    prior: { type: 'unknown', description: "The nextPrior of the step before. Without it, the model's D." },
    policyLength: { type: 'number', description: 'How many steps to plan ahead.' },
    gamma: { type: 'number', description: 'The precision of the choice among policies.' },
    normalize: { type: 'boolean', description: 'Run a faulty model, with each distribution divided by its sum.' },
  },
  output: {
    type: 'object',
    properties: {
      beliefs: BELIEFS,
      action: listOf({ type: 'integer' }),
      actionLabels: listOf({ type: 'string' }),
      nextPrior: BELIEFS,
      policyPosterior: listOf({ type: 'number' }),
      variationalFreeEnergy: { type: 'number' },
      notes: listOf({ type: 'string' }),
    },
  },
  async run(properties, { schema }) {
    const [{ findDocument, modelsOf, pickModel }, { decide }] = await Promise.all([
      import('./documents.js'),
      import('./step.js'),
    ]);
    return decide(pickModel(modelsOf(findDocument(schema.documents, String(properties.model)))), properties);
  },
};
