import type { GraphNode } from '../../../tools/console/shapes.js';
import { allOf, useSession } from '../api.js';
import { Steps } from '../model/steps.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Badge } from '../ui/parts.js';

export const stateLabel = (state: string): string => (state === 'InProgress' ? 'In progress' : state);

export const State = ({ of }: { of: string }) => (
  <Badge tone={of === 'Failed' || of === 'Incompatible' ? 'bad' : of === 'Completed' ? 'good' : ''}>
    {stateLabel(of)}
  </Badge>
);

/** It is drawn anew whenever `round` changes. */
export function Picture({ workflow, id, round }: { workflow: string; id?: string; round: number }) {
  const { call } = useSession();
  const graph = useLoad(
    () => allOf<GraphNode>(call, 'get_workflow_graph', 'nodes', { workflow, id }),
    [workflow, id, round],
  );
  return (
    <section class="card">
      <h2>{workflow}</h2>
      <Loaded from={graph}>{(nodes) => <Steps nodes={nodes} isFullSize />}</Loaded>
    </section>
  );
}
