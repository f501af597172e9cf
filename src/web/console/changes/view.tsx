import { plural } from '../../../common/text.js';
import { useSession } from '../api.js';
import { go, href, type Route } from '../route.js';
import { Loaded } from '../ui/loading.js';
import { Pager, usePages } from '../ui/paging.js';
import { Empty, Heading, NavLink, When } from '../ui/parts.js';
import { Split } from '../ui/split.js';
import { type Change, ChangePage } from './change.js';

type Listed = Change & { readonly summaryLines: number };

const Item = ({ of: { change, message, summary, summaryLines, author, madeAt } }: { of: Listed }) => (
  <>
    {change}. {message || (summaryLines === 1 ? summary[0] : plural(summaryLines, 'edit'))}
    <small>
      {author}, <When at={madeAt} />
    </small>
  </>
);

export function ChangesView({ route: [asked] }: { route: Route }) {
  const { call } = useSession();
  const list = usePages((page) => call<{ changes: Listed[]; total: number }>('list_changes', page));
  const onUndone = (change: number): void => {
    list.reload();
    go(href('changes', change));
  };
  const page = (changes: readonly Listed[], open: number) => {
    const links = changes.map((one) => (
      <NavLink key={one.change} to={href('changes', one.change)} isCurrent={one.change === open}>
        <Item of={one} />
      </NavLink>
    ));
    return (
      <Split label="Changes" list={[links, <Pager key="pager" of={list} />]} home={href('changes')} chosen={asked}>
        <ChangePage key={open} change={open} onUndone={onUndone} />
      </Split>
    );
  };
  return (
    <>
      <Heading title="Changes">
        <button type="button" class="end" onClick={list.reload}>
          Refresh
        </button>
      </Heading>
      <Loaded from={list}>
        {({ changes }) =>
          changes[0] === undefined ? (
            <Empty title="Nothing has changed yet">Every change of the model appears here, with its author.</Empty>
          ) : (
            page(changes, Number(asked) || changes[0].change)
          )
        }
      </Loaded>
    </>
  );
}
