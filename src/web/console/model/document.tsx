import { useState } from 'preact/hooks';
import type { DocumentName, GraphNode } from '../../../tools/console/shapes.js';
import { allOf, allPages, useSession } from '../api.js';
import { href } from '../route.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Badge } from '../ui/parts.js';
import { Switch } from '../ui/tabs.js';
import { Source } from './source.js';
import { Steps } from './steps.js';

const FORMS = { graph: 'Graph', source: 'Source' };

export const documentHref = ({ language, kind, name }: DocumentName): string =>
  href('model', 'documents', language, kind, name);

function UsedBy({ of }: { of: DocumentName }) {
  const { call } = useSession();
  const found = useLoad(() => allOf<DocumentName>(call, 'find_references', 'usedBy', { ...of, direction: 'usedBy' }));
  const users = [...new Map(found.value?.map((one) => [documentHref(one), one]))];
  if (users.length === 0) return null;
  return (
    <>
      <h2>Used by</h2>
      <ul class="links">
        {users.map(([address, { kind, name }]) => (
          <li key={address}>
            <a href={address}>{name}</a> <span class="muted">{kind}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function DocumentPage({ of }: { of: DocumentName }) {
  const { call } = useSession();
  const [shown, setShown] = useState<keyof typeof FORMS>('graph');
  const content = useLoad(async () => {
    const [pages, nodes] = await Promise.all([
      allPages<{ text: string }>(call, 'get_document', of),
      allOf<GraphNode>(call, 'get_document_graph', 'nodes', of),
    ]);
    return { text: pages.map(({ text }) => text).join(''), nodes };
  });
  const hasGraph = Boolean(content.value?.nodes.length);
  return (
    <>
      <div class="toolbar">
        <h2>{of.name}</h2>
        <Badge>{of.kind}</Badge>
        {hasGraph && (
          <div class="end">
            <Switch titles={FORMS} current={shown} onChange={setShown} />
          </div>
        )}
      </div>
      <Loaded from={content}>
        {({ text, nodes }) =>
          hasGraph && shown === 'graph' ? <Steps nodes={nodes} /> : <Source text={text} language={of.language} />
        }
      </Loaded>
      {content.value && <UsedBy of={of} />}
    </>
  );
}
