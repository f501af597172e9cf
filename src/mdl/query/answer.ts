import type { Answer, TableRow } from '../../common/results.js';
import { sameName } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import { type Element, memberNames } from '../model/elements.js';
import { runtimeSettingsOf } from '../model/settings.js';
import { findWidgets, typeOfWidget } from '../pages/find-widgets.js';
import { menuEntries, readNavigation } from '../pages/navigation.js';
import { printElement } from '../print/print-element.js';
import { printPassage } from '../print/print-passage.js';
import { unknownName } from '../problems.js';
import { previewRename } from '../rename/rename.js';
import type { Passage, Span } from '../source.js';
import { tokensOf } from '../syntax/passage.js';
import type { QueryStatement, QuerySubject, TraceQuery } from '../syntax/statements.js';
import { CATALOG, type CatalogTable, requireTable } from './catalog.js';
import { asScript, describeWidgets, printModule } from './describe.js';
import { accessRows, showRows } from './show.js';
import { structureRows } from './structure.js';
import { traceRows } from './trace.js';

export interface CatalogQuery {
  readonly sql: string;
  /** The catalog tables that the query names. */
  readonly tables: readonly CatalogTable[];
  readonly at: Span;
}

/** Queries that need I/O are handed in. Without them, as when a script is only checked, those queries find nothing. */
export interface Engines {
  /** It applies unless the model names a zone. */
  readonly workspaceZone?: string;
  defaultPages?(domain: Domain): readonly string[];
  defaultPage?(domain: Domain, name: string): string | undefined;
  search?(domain: Domain, words: string): readonly TableRow[];
  select?(domain: Domain, query: CatalogQuery): readonly TableRow[];
}

const OUTSIDE_MODULES = ['module', 'user role', 'navigation', 'stylesheet', 'fragment', 'flow access'] as const;

function requireSubject({ model }: Domain, { target, name }: QuerySubject): Element {
  const external = target === 'entity' && model.find('external entity', name.text);
  if (target) return external || model.require(target, name);
  const element = model.named(name.text) ?? OUTSIDE_MODULES.map((kind) => model.find(kind, name.text)).find(Boolean);
  if (element) return element;
  throw unknownName('name', name, () => [...model.elements()].map((one) => one.name.text));
}

function trace(domain: Domain, query: TraceQuery): TableRow[] {
  const { text, at } = query.name;
  const [module, bare, member] = text.split('.');
  if (member === undefined) return traceRows(domain, query, requireSubject(domain, query));
  const named = requireSubject(domain, { name: { text: `${module}.${bare}`, at } });
  const holder = (named.kind === 'entity' && domain.member(named, member)?.declaredIn) || named;
  const found = memberNames(holder).find((one) => sameName(one.text, member));
  if (found) return traceRows(domain, query, holder, `${holder.name.text}.${found.text}`);
  throw unknownName(
    'member',
    { text: member, at },
    () => memberNames(holder).map((one) => one.text),
    ` of ${named.name.text}`,
  );
}

function catalogQuery(sql: Passage): CatalogQuery {
  const tokens = tokensOf(sql);
  const names = tokens.filter(
    (_, index) => tokens[index - 1]?.key === '.' && sameName(tokens[index - 2]?.text ?? '', 'catalog'),
  );
  return { sql: printPassage(sql), tables: [...new Set(names.map(requireTable))], at: sql.at };
}

type Answerable = Exclude<QueryStatement, { kind: 'refresh' | 'skipped' }>;

const storedZoneRows = ({ model }: Domain, { workspaceZone }: Engines): TableRow[] =>
  workspaceZone && !runtimeSettingsOf(model).timeZone
    ? [{ Setting: `time zone ${workspaceZone}, stored with the workspace`, Runs: true }]
    : [];

function rowsOf(
  domain: Domain,
  query: Exclude<Answerable, { kind: 'describe' | 'describe-all' | 'describe-widgets' | 'describe-default-pages' }>,
  engines: Engines,
): readonly TableRow[] {
  const { model } = domain;
  switch (query.kind) {
    case 'show':
      if (query.listing === 'catalog tables')
        return CATALOG.map(({ name, columns }) => ({ Table: `CATALOG.${name}`, Columns: columns.join(', ') }));
      if (query.listing === 'settings')
        return [...storedZoneRows(domain, engines), ...showRows(domain, query.listing, undefined)];
      return showRows(domain, query.listing, query.module && model.require('module', query.module));
    case 'show-access':
      if (query.target === 'flow access')
        return [model.find(query.target, query.name.text) ?? []].flat().flatMap(accessRows);
      return accessRows(requireSubject(domain, query));
    case 'show-structure':
      return structureRows(domain, query);
    case 'show-widgets':
      return findWidgets(model, query.filter).flatMap(({ view, widgets }) =>
        widgets.map((one) => ({
          Name: one.name?.text ?? null,
          WidgetType: typeOfWidget(one),
          Container: view.name.text,
        })),
      );
    case 'show-menu':
      return (query.profile ? [model.require('navigation', query.profile)] : model.all('navigation')).flatMap(
        ({ name, body }) =>
          menuEntries(readNavigation(body).menu).map(({ path, target = null }) => ({
            Profile: name.text,
            Item: path.join(' > '),
            Target: target,
          })),
      );
    case 'trace':
      return trace(domain, query);
    case 'describe-table':
      return requireTable(query.table).columns.map((Column) => ({ Column }));
    case 'preview-rename':
      return previewRename(domain, query).map(({ kind, name }) => ({ Kind: kind, WouldChange: name.text }));
    case 'search':
      return engines.search?.(domain, query.words.text) ?? [];
    case 'select': {
      const checked = catalogQuery(query.sql);
      return engines.select?.(domain, checked) ?? [];
    }
  }
}

/** Whether only a default page could answer it. */
export const mayNameDefaultPage = ({ model }: Domain, { target = 'page', name }: QuerySubject): boolean =>
  target === 'page' && name.text.includes('.') && !model.named(name.text);

export function answer(domain: Domain, query: Answerable, engines: Engines): Answer {
  if (query.kind === 'describe-widgets') return describeWidgets(domain, query);
  if (query.kind === 'describe-default-pages') return asScript(engines.defaultPages?.(domain) ?? []);
  // A module may be called Catalog.
  const namesake = query.kind === 'describe-table' && domain.model.named(`Catalog.${query.table.text}`);
  if (namesake) return asScript([printElement(namesake)]);
  if (query.kind === 'describe-all') return asScript(domain.model.all(query.target).map(printElement));
  if (query.kind !== 'describe') return { rows: rowsOf(domain, query, engines) };
  if (query.target === 'settings') return asScript(domain.model.all('settings').map(printElement));
  const page = mayNameDefaultPage(domain, query) && engines.defaultPage?.(domain, query.name.text);
  if (page) return asScript([page]);
  const element = requireSubject(domain, query);
  return asScript(query.withAll && element.kind === 'module' ? printModule(domain, element) : [printElement(element)]);
}
