import * as z from 'zod';
import { count, flag, flowTool, text } from './flow-tool.js';
import { FLOW_GUIDES } from './guides.js';
import { detail, object, PAGING, required } from './shared.js';

const PARTS = { descriptorSource: text, implementationSource: text, hooksSource: text };
const FILE = { path: required, baseHash: text, dryRun: flag };

/** Blocks, property types and the other files of a module. */
export const PROJECT_TOOLS = [
  flowTool({
    name: 'flow-block-get',
    title: 'Describe a block',
    effect: 'reads',
    description: "A block's properties and output. detail: full adds its code.",
    takes: { name: required, detail },
    run: (flows, authoring, args) => flows.getBlock(authoring, args),
  }),
  flowTool({
    name: 'flow-block-create',
    title: 'Make a block',
    effect: 'adds',
    description: 'Makes a block from a YAML descriptor and a body in FlowScript, YAML or JavaScript.',
    takes: { name: required, ...PARTS, implementationSource: required, overwrite: flag },
    run: (flows, authoring, args) => flows.composeBlock(authoring, args, true),
  }),
  flowTool({
    name: 'flow-block-edit',
    title: 'Change a block',
    effect: 'updates',
    description: "Replaces a block's descriptor, body or hooks.",
    takes: { name: required, ...PARTS, revision: text },
    run: (flows, authoring, args) => flows.composeBlock(authoring, args, false),
  }),
  flowTool({
    name: 'flow-block-duplicate',
    title: 'Copy a block',
    effect: 'adds',
    description: 'Copies a block, a core one too, into the module.',
    takes: { fromName: required, toName: required, overwrite: flag },
    run: (flows, authoring, args) => flows.duplicateBlock(authoring, args),
  }),
  flowTool({
    name: 'flow-block-mock',
    title: 'Mock a block',
    effect: 'adds',
    description:
      'Makes a stand-in for a block that is not written yet. It gives mockValue, or a sample of its outputs.',
    takes: {
      name: required,
      description: text,
      properties: object.optional(),
      outputs: object.optional(),
      mockValue: z.unknown().optional(),
      overwrite: flag,
    },
    run: (flows, authoring, args) => flows.mockBlock(authoring, args),
  }),
  flowTool({
    name: 'flow-block-mock-list',
    title: 'List mocks',
    effect: 'reads',
    description: 'Lists the stand-ins that remain.',
    takes: {},
    run: (flows, authoring, args) => flows.listMocks(authoring, args),
  }),
  flowTool({
    name: 'flow-type-list',
    title: 'List property types',
    effect: 'reads',
    description: "Lists the kinds that a block's properties can have.",
    takes: {},
    run: (flows, authoring, args) => flows.listTypes(authoring, args),
  }),
  flowTool({
    name: 'flow-type-get',
    title: 'Read a property type',
    effect: 'reads',
    description: "A property type's descriptor.",
    takes: { name: required },
    run: (flows, authoring, args) => flows.getType(authoring, args),
  }),
  flowTool({
    name: 'flow-type-create',
    title: 'Make a property type',
    effect: 'adds',
    description: 'Saves a property type from its YAML descriptor.',
    takes: { name: text, descriptorSource: required, overwrite: flag },
    run: (flows, authoring, args) => flows.createType(authoring, args),
  }),
  flowTool({
    name: 'flow-resource-search',
    title: 'Search files',
    effect: 'reads',
    description: 'Finds blocks, fragments, libraries, resources and guides with all the words.',
    takes: { query: text, ...PAGING },
    async run(flows, authoring, args) {
      const guides = await Promise.all(FLOW_GUIDES.map(async (guide) => [guide.uri, await guide.text()] as const));
      return flows.searchResources(authoring, args, new Map(guides));
    },
  }),
  flowTool({
    name: 'flow-resource-get',
    title: 'Read a file',
    effect: 'reads',
    description: 'Reads a file under libs/flow/, or a flow:// address.',
    takes: { path: text, uri: text, maxBytes: count, allowLarge: flag },
    async run(flows, authoring, args) {
      const guide = FLOW_GUIDES.find(({ uri }) => uri === (args.uri ?? args.path));
      return guide
        ? { uri: guide.uri, ...flows.excerpt(await guide.text(), args) }
        : flows.getResource(authoring, args);
    },
  }),
  flowTool({
    name: 'flow-resource-patch',
    title: 'Write a file',
    effect: 'adds',
    description:
      'Applies a unified diff to a file under libs/flow/, or writes its whole content. It is always checked first.',
    takes: { ...FILE, patch: text, content: text },
    alsoTakes: { validate: flag },
    run: (flows, authoring, args) => flows.patchResource(authoring, args),
  }),
  flowTool({
    name: 'flow-resource-delete',
    title: 'Delete a file',
    effect: 'destroys',
    description: 'Deletes a file under libs/flow/ that no flow uses.',
    takes: FILE,
    run: (flows, authoring, args) => flows.deleteResource(authoring, args),
  }),
];
