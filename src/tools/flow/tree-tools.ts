import * as z from 'zod';
import { ModelwrightError } from '../../common/errors.js';
import { count, flag, flowTool, text } from './flow-tool.js';
import { detail, MORE_OF_RUN, maxDiagnostics, object, oneOf, PAGING, RUN, required, SOURCE, TEST } from './shared.js';

const MUTATIONS = { mutation: object.optional(), mutations: z.array(object).optional() };
const EDIT = { name: required, revision: text, dryRun: flag };
const POSITION = {
  beforeNodeId: text,
  afterNodeId: text,
  parentNodeId: text,
  slot: text,
  index: z.union([z.int().min(0), z.literal('end')]).optional(),
};
const IN_DRAFT = 'It changes your draft, and only the text of that node.';

type Position = z.output<z.ZodObject<typeof POSITION>>;

const positionIn = ({ beforeNodeId, afterNodeId, parentNodeId, slot, index }: Position): Position => ({
  beforeNodeId,
  afterNodeId,
  parentNodeId,
  slot,
  index,
});

const runTool = (name: string, description: string, operation: 'run' | 'test') =>
  flowTool({
    name,
    title: operation === 'run' ? 'Run a flow' : 'Test a flow',
    effect: 'destroys',
    openWorld: true,
    // Tests store no records, and with a key all of them would run under one write lock.
    idempotency: operation === 'test' ? 'none' : undefined,
    description,
    takes: { ...SOURCE, ...RUN, test: TEST, ...MORE_OF_RUN },
    run: (flows, authoring, args) => flows[operation](authoring, args),
  });

const viewTool = (name: string, title: string, description: string) =>
  flowTool({
    name,
    title,
    effect: 'reads',
    description,
    takes: { ...SOURCE, maxDiagnostics },
    alsoTakes: { detail },
    run: (flows, authoring, args) => flows.compilerView(authoring, args),
  });

/** The tools that work on a flow as a tree. */
export const TREE_TOOLS = [
  flowTool({
    name: 'flow-list',
    title: 'List flows',
    effect: 'reads',
    description: 'Lists the saved flows and your drafts.',
    takes: PAGING,
    alsoTakes: { detail },
    run: (flows, authoring, args) => flows.listFlows(authoring, args),
  }),
  viewTool('flow-get', 'Read a flow in every form', 'A flow as code, as a definition, and as YAML in source.'),
  viewTool('flow-source-get', "The compiler's view", 'The same as flow-get.'),
  viewTool(
    'flow-source-validate',
    'Convert and check',
    'Checks FlowScript, YAML or a definition, and gives it in every form.',
  ),
  flowTool({
    name: 'flow-source-patch',
    title: 'Patch and convert',
    effect: 'adds',
    description: 'As flow-code-patch, and gives the draft in every form.',
    takes: { ...EDIT, patch: text, code: text },
    async run(flows, authoring, args) {
      const reply = await flows.patchCode(authoring, args, 'FLOWSCRIPT_REVISION_MISMATCH');
      return { ...(!args.dryRun && (await flows.compilerView(authoring, { qname: reply.qname }))), ...reply };
    },
  }),
  flowTool({
    name: 'flow-set',
    title: 'Save a flow',
    effect: 'updates',
    description: 'Checks a definition or a source and saves it at once, in place of the saved flow and of your draft.',
    takes: { name: required, flowSource: text, definition: object.optional(), revision: text, message: text },
    async run(flows, authoring, args) {
      const reply = await flows.setFlow(authoring, args);
      return { ...reply, analysis: (await flows.compilerView(authoring, { qname: reply.qname })).analysis };
    },
  }),
  flowTool({
    name: 'flow-delete',
    title: 'Delete a flow',
    effect: 'destroys',
    description: 'Deletes a saved flow. revert_change brings it back.',
    takes: { name: required, revision: text, message: text },
    run: (flows, authoring, args) => flows.deleteFlow(authoring, args),
  }),
  runTool('flow-run', 'As flow-code-run.', 'run'),
  runTool(
    'flow-test',
    "Runs a flow's _flow.tests or, given an input, runs it once. Record writes are rolled back.",
    'test',
  ),
  runTool('flow-block-test', 'As flow-test, for a small flow that calls the block to try.', 'test'),
  flowTool({
    name: 'flow-analyze',
    title: 'Analyze a flow',
    effect: 'reads',
    description: 'What a flow reads and writes, its nodes and their schemas.',
    takes: SOURCE,
    alsoTakes: { detail },
    run: (flows, authoring, args) => flows.analyze(authoring, args),
  }),
  flowTool({
    name: 'flow-tree',
    title: "A flow's tree",
    effect: 'reads',
    description: "A flow's nodes, with their ids and paths. target: engine lists the module's files.",
    takes: { ...SOURCE, target: oneOf('flow', 'engine'), detail, maxDepth: count },
    run: (flows, authoring, args) => flows.tree(authoring, args),
  }),
  flowTool({
    name: 'flow-apply',
    title: 'Try mutations',
    effect: 'reads',
    description: 'Gives a flow as it would be after mutations, and stores nothing. See flow://guide/search-and-edit.',
    takes: { ...SOURCE, ...MUTATIONS },
    alsoTakes: { dryRun: flag, revision: text, detail },
    run: (flows, authoring, args) => flows.apply(authoring, args),
  }),
  flowTool({
    name: 'flow-edit',
    title: 'Edit a tree',
    effect: 'adds',
    description: 'Applies mutations to your draft, all or none. See flow://guide/search-and-edit.',
    takes: { ...EDIT, ...MUTATIONS },
    alsoTakes: { detail },
    run: (flows, authoring, args) => flows.edit(authoring, args),
  }),
  flowTool({
    name: 'flow-node-add',
    title: 'Add a node',
    effect: 'adds',
    description: `Adds a node, by default at the end. ${IN_DRAFT}`,
    takes: { ...EDIT, id: text, block: text, properties: object.optional(), node: object.optional(), ...POSITION },
    run(flows, authoring, { id, block, properties, node, ...args }) {
      const value = { ...node, ...properties, ...(id && { id }), ...(block && { block }) };
      return flows.edit(authoring, { ...args, mutation: { op: 'insert', value, ...positionIn(args) } });
    },
  }),
  flowTool({
    name: 'flow-node-edit',
    title: 'Change a node',
    effect: 'updates',
    description: `Sets one property of a node, or merges several. ${IN_DRAFT}`,
    takes: { ...EDIT, nodeId: required, property: text, value: z.unknown().optional(), properties: object.optional() },
    run(flows, authoring, { nodeId, property, value, properties, ...args }) {
      if ((property === undefined) === (properties === undefined))
        throw new ModelwrightError('INVALID_ARGUMENT', 'Give either property and value, or properties.');
      return flows.edit(authoring, {
        ...args,
        mutation: properties ? { op: 'merge', nodeId, value: properties } : { op: 'replace', nodeId, property, value },
      });
    },
  }),
  flowTool({
    name: 'flow-node-move',
    title: 'Move a node',
    effect: 'updates',
    description: `Moves a node. index is where it ends up. ${IN_DRAFT}`,
    takes: { ...EDIT, nodeId: required, ...POSITION },
    run: (flows, authoring, args) =>
      flows.edit(authoring, { ...args, mutation: { op: 'move', nodeId: args.nodeId, ...positionIn(args) } }),
  }),
  flowTool({
    name: 'flow-node-delete',
    title: 'Delete a node',
    effect: 'destroys',
    description: `Deletes a node and its children. ${IN_DRAFT}`,
    takes: { ...EDIT, nodeId: required },
    run: (flows, authoring, args) =>
      flows.edit(authoring, { ...args, mutation: { op: 'delete', nodeId: args.nodeId } }),
  }),
  flowTool({
    name: 'flow-node-duplicate',
    title: 'Copy a node',
    effect: 'adds',
    description: `Copies a node, by default to just after it. ${IN_DRAFT}`,
    takes: { ...EDIT, nodeId: required, newId: text, properties: object.optional(), ...POSITION },
    run: (flows, authoring, { nodeId, newId, properties, ...args }) =>
      flows.edit(authoring, {
        ...args,
        mutation: { op: 'copy', nodeId, newId, patch: properties, ...positionIn(args) },
      }),
  }),
  flowTool({
    name: 'flow-node-output-schema',
    title: "A node's schema",
    effect: 'updates',
    description: 'The schema of what a node gives. adopt stores one as learned.',
    takes: {
      ...SOURCE,
      nodeId: text,
      nodePointer: text,
      property: text,
      source: oneOf('effective', 'declared', 'static', 'learned'),
      action: oneOf('read', 'adopt', 'remove'),
      schema: object.optional(),
    },
    alsoTakes: { detail },
    run: (flows, authoring, args) => flows.nodeOutputSchema(authoring, args),
  }),
  flowTool({
    name: 'flow-schema-reset',
    title: 'Forget schemas',
    effect: 'destroys',
    description: 'Forgets what runs have shown of a flow, or of one node, so that the next run learns it anew.',
    takes: { flowName: required, node: text },
    run: (flows, authoring, { flowName, ...args }) => flows.resetSchemas(authoring, { ...args, name: flowName }),
  }),
];
