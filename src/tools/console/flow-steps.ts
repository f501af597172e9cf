import type { Schema } from '../../core/index.js';
import { nodeSummary } from '../../flow/authoring/outline.js';
import { type FlowTreeNode, slotsOf } from '../../flow/definition.js';
import { FlowProjects } from '../../flow/project/project.js';
import { toText } from '../../flow/values.js';
import type { NativeBlock } from '../../run/index.js';
import type { Document } from '../../workspace/documents.js';
import type { DrawnBranch, DrawnStep } from './graph.js';

function ownSteps(node: FlowTreeNode): DrawnStep[] {
  const [text, slots] = [nodeSummary(node), new Map(slotsOf(node))];
  const inside = (...names: string[]): DrawnStep[] => names.flatMap((name) => stepsOf(slots.get(name) ?? []));
  switch (node.block) {
    case 'if': {
      const branches = [
        { label: 'true', steps: inside('then') },
        { label: 'false', steps: inside('else') },
      ];
      return [{ kind: 'choice', text: toText(node.condition), branches }];
    }
    case 'forEach':
    case 'while':
      return [{ kind: 'loop', text, steps: inside('nodes', 'do', 'step') }];
    case 'try': {
      const caught = slots.has('catch') ? [{ label: 'error', steps: inside('catch') }] : [];
      const branches = [{ label: '', steps: inside('nodes') }, ...caught];
      return [{ kind: 'choice', text: 'try', branches }, ...inside('finally')];
    }
    case 'break':
    case 'continue':
      return [{ kind: node.block, text }];
    case 'return':
    case 'throw':
      return [{ kind: 'end', text }];
    default:
      return [{ kind: 'action', text }, ...inside(...slots.keys())];
  }
}

const stepsOf = (nodes: readonly FlowTreeNode[]): DrawnStep[] =>
  nodes.filter(({ disabled }) => !disabled).flatMap(ownSteps);

export function flowSteps(schema: Schema, natives: readonly NativeBlock[], document: Document): DrawnBranch[] {
  const { nodes, helpers = [] } = FlowProjects.of(schema, natives).program(document).source.definition;
  return [
    { label: document.name, steps: stepsOf(nodes) },
    ...helpers.map(({ name, params, nodes }) => ({ label: `${name}(${params.join(', ')})`, steps: stepsOf(nodes) })),
  ];
}
