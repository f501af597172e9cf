import { useMemo, useState } from 'preact/hooks';
import { groupBy } from '../../../common/collections.js';
import type { DiagramEntity } from '../../../tools/console/shapes.js';
import { allOf, useSession } from '../api.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Check, Empty, Select } from '../ui/parts.js';
import { documentHref } from './document.js';
import { Drawing, Edges } from './drawing.js';
import { layOut, textWidth } from './layout.js';
import type { Size } from './packing.js';

const HEAD = 30;
const ROW = 19;
const INSET = 10;
const MOST_ROWS = 12;
const MOST_DRAWN = 200;
/** A larger diagram starts without attributes, so that it fits. */
const MOST_WITH_ATTRIBUTES = 16;
const KINDS = { stored: 'Stored', transient: 'Non-persistent', view: 'View' };

interface Box extends Size {
  readonly entity: DiagramEntity;
  readonly title: string;
  readonly rows: DiagramEntity['attributes'];
  /** Shown only because a chosen entity points at it. */
  readonly isOutside: boolean;
}

function boxOf(entity: DiagramEntity, title: string, isOutside: boolean, withAttributes: boolean): Box {
  const all = withAttributes && !isOutside ? entity.attributes : [];
  const more = { name: `${all.length - MOST_ROWS + 1} more…`, type: '' };
  const rows = all.length > MOST_ROWS ? [...all.slice(0, MOST_ROWS - 1), more] : all;
  const widths = [textWidth(title, '600 13px'), ...rows.map(({ name, type }) => textWidth(name + type) + 20)];
  const height = HEAD + (rows.length > 0 ? rows.length * ROW + INSET : 0);
  return { entity, title, rows, isOutside, width: Math.max(...widths) + 2 * INSET, height };
}

function draw(all: readonly DiagramEntity[], chosen: readonly DiagramEntity[], withAttributes: boolean) {
  const targets = new Set(chosen.flatMap(({ links }) => links.map(({ to }) => to)));
  const outside = all.filter((one) => targets.has(one.id) && !chosen.includes(one));
  const namesakes = groupBy(chosen, ({ name }) => name);
  const boxes = [...chosen, ...outside].map((one, index) => {
    const isOutside = index >= chosen.length;
    const isPlain = !isOutside && namesakes.get(one.name)?.length === 1;
    return boxOf(one, isPlain ? one.name : `${one.module}.${one.name}`, isOutside, withAttributes);
  });
  const places = new Map(boxes.map(({ entity }, index) => [entity.id, index]));
  const links = chosen.flatMap((entity, from) =>
    entity.links.flatMap(({ name, to: target, kind }) => {
      const to = places.get(target);
      if (to === undefined) return [];
      // Among many boxes, a name that only repeats both ends is clutter.
      const isObvious =
        kind === 'extends' || (!withAttributes && from !== to && name === `${entity.name}_${boxes[to]?.entity.name}`);
      return { from, to, kind, title: name, label: isObvious ? '' : name };
    }),
  );
  const rankdir = innerWidth > innerHeight ? 'LR' : 'TB';
  return { boxes, ...layOut(boxes, links, { rankdir, nodesep: 20, ranksep: 80, edgesep: 12 }) };
}

const EntityBox = ({
  box: { entity, title, rows, isOutside, width, height },
  onNear,
}: {
  box: Box;
  onNear(isNear: boolean): void;
}) => (
  <a
    class={`entity ${isOutside ? 'outside' : entity.kind}`}
    href={entity.document && documentHref(entity.document)}
    aria-label={`${entity.module}.${entity.name}`}
    onPointerEnter={() => onNear(true)}
    onPointerLeave={() => onNear(false)}
    onFocus={() => onNear(true)}
    onBlur={() => onNear(false)}
  >
    <rect class="body" width={width} height={height} rx="6" />
    <rect class="head" width={width} height={HEAD} rx="6" />
    {rows.length > 0 && <rect class="head" y={HEAD - 6} width={width} height="6" />}
    <rect class="outline" width={width} height={height} rx="6" />
    <text class="title" x={INSET} y="20">
      {title}
    </text>
    {rows.map(({ name, type }, index) => (
      <g key={name} transform={`translate(0 ${HEAD + (index + 1) * ROW})`}>
        <text x={INSET}>{name}</text>
        <text class="type" x={width - INSET}>
          {type}
        </text>
      </g>
    ))}
  </a>
);

function Entities({ all }: { all: readonly DiagramEntity[] }) {
  const own = all.filter(({ kind }) => kind !== 'built-in');
  const modules = [...new Set(own.map(({ module }) => module))];
  const [module, setModule] = useState(own.length > MOST_DRAWN ? (modules[0] ?? '') : '');
  const [wantsAttributes, setWantsAttributes] = useState<boolean>();
  const [near, setNear] = useState<number>();
  const chosen = own.filter((one) => module === '' || one.module === module);
  const withAttributes = wantsAttributes ?? chosen.length <= MOST_WITH_ATTRIBUTES;
  const drawn = useMemo(() => draw(all, chosen.slice(0, MOST_DRAWN), withAttributes), [all, module, withAttributes]);
  if (own.length === 0)
    return (
      <Empty title="There are no entities yet">
        Ask your agent to build some, or run <code>modelwright apply FILE</code>.
      </Empty>
    );
  const kinds = Object.entries(KINDS).filter(([kind]) => chosen.some((one) => one.kind === kind));
  const options = modules.map((name) => [name, name] as const);
  return (
    <>
      <div class="toolbar">
        {modules.length > 1 && (
          <Select label="Module" value={module} options={[['', 'All modules'], ...options]} onChange={setModule} />
        )}
        <Check isOn={withAttributes} onChange={setWantsAttributes}>
          Attributes
        </Check>
        <span class="muted">
          {chosen.length > MOST_DRAWN && `The first ${MOST_DRAWN} of `}
          {chosen.length} {chosen.length === 1 ? 'entity' : 'entities'}
        </span>
        <span class="legend">
          {kinds.some(([kind]) => kind !== 'stored') &&
            kinds.map(([kind, title]) => (
              <span key={kind} class={kind}>
                {title}
              </span>
            ))}
        </span>
      </div>
      <Drawing label="Entities and associations" size={drawn}>
        <Edges lines={drawn.lines} endOf={({ kind }) => (kind === 'one' ? 'arrow' : kind)} around={near} />
        {drawn.boxes.map((box, index) => (
          <g key={box.entity.id} transform={`translate(${drawn.corners[index]?.x} ${drawn.corners[index]?.y})`}>
            <EntityBox box={box} onNear={(isNear) => setNear(isNear ? index : undefined)} />
          </g>
        ))}
      </Drawing>
    </>
  );
}

export function Diagram() {
  const { call } = useSession();
  const entities = useLoad(() => allOf<DiagramEntity>(call, 'get_model_diagram', 'entities'));
  return <Loaded from={entities}>{(all) => <Entities all={all} />}</Loaded>;
}
