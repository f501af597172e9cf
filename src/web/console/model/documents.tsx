import { useEffect, useState } from 'preact/hooks';
import { groupBy } from '../../../common/collections.js';
import type { DocumentName } from '../../../tools/console/shapes.js';
import { allOf, useSession } from '../api.js';
import { href } from '../route.js';
import { Loaded, useDebounced, useLoad } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Empty, NavLink, Search } from '../ui/parts.js';
import { Split } from '../ui/split.js';
import { DocumentPage, documentHref } from './document.js';

interface Hit extends DocumentName {
  readonly snippets: readonly { readonly line: number; readonly text: string }[];
}

const FIRST_KINDS = ['entity', 'microflow', 'flow', 'Transaction', 'Procedure', 'WebPanel'];

const rankOf = (kind: string): number => (FIRST_KINDS.includes(kind) ? FIRST_KINDS.indexOf(kind) : FIRST_KINDS.length);

function Kind({ kind, all, open, starts }: { kind: string; all: DocumentName[]; open?: string; starts: boolean }) {
  const [isOpen, setIsOpen] = useState(starts);
  useEffect(() => setIsOpen((was) => was || starts), [starts]);
  return (
    <details open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        {kind} <span class="muted">{all.length}</span>
      </summary>
      {isOpen &&
        all.map((one) => (
          <NavLink key={documentHref(one)} to={documentHref(one)} isCurrent={documentHref(one) === open}>
            <span title={one.name}>{one.name}</span>
          </NavLink>
        ))}
    </details>
  );
}

function ByKind({ open }: { open?: DocumentName }) {
  const { call } = useSession();
  const kinds = useLoad(async () => {
    const groups = groupBy(await allOf<DocumentName>(call, 'list_documents', 'documents'), ({ kind }) => kind);
    return [...groups].sort(([a], [b]) => rankOf(a) - rankOf(b) || a.localeCompare(b));
  });
  return (
    <Loaded from={kinds}>
      {(groups) =>
        groups.length === 0 ? (
          <Empty title="There are no documents yet" />
        ) : (
          groups.map(([kind, all], index) => (
            <Kind
              key={kind}
              kind={kind}
              all={all}
              open={open && documentHref(open)}
              starts={open ? open.kind === kind : index === 0}
            />
          ))
        )
      }
    </Loaded>
  );
}

function Hits({ query, open }: { query: string; open?: string }) {
  const { call } = useSession();
  const hits = usePages((page) => call<{ results: Hit[]; total: number }>('search_model', { query, ...page }), [query]);
  const row = (hit: Hit) => (
    <NavLink key={documentHref(hit)} to={documentHref(hit)} isCurrent={documentHref(hit) === open}>
      {hit.name}
      <small>
        {hit.kind}: {hit.snippets[0]?.text}
      </small>
    </NavLink>
  );
  return (
    <>
      <Loaded from={hits}>
        {({ results }) => (results.length === 0 ? <Empty title="Nothing matches" /> : results.map(row))}
      </Loaded>
      <Pager of={hits} />
    </>
  );
}

export function Documents({ open }: { open?: DocumentName }) {
  const [typed, setTyped] = useState('');
  const query = useDebounced(typed.trim());
  const chosen = open && documentHref(open);
  const list = (
    <>
      <Search label="Search the model" value={typed} onChange={setTyped} />
      {query ? <Hits query={query} open={chosen} /> : <ByKind open={open} />}
    </>
  );
  return (
    <Split label="Documents" list={list} home={href('model', 'documents')} chosen={chosen}>
      {open ? (
        <DocumentPage key={chosen} of={open} />
      ) : (
        <Empty title="Choose a document">Or search the text of all of them.</Empty>
      )}
    </Split>
  );
}
