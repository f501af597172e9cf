import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Domain } from '../model/domain.js';
import type { Definition } from '../model/elements.js';
import type { PageKind } from '../model/kinds.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';
import { bindMenu, bindNavigation } from './bind-navigation.js';
import { bindLayout, bindPage, bindSignature, bindSnippet } from './bind-page.js';
import { bindWidget } from './bind-widget.js';
import type { BoundMenuItem, BoundNavigation, BoundPage, BoundPages, PageSignature } from './bound.js';
import { type DocumentKind, type DocumentOf, type FindDocument, ListFacts, PageContext } from './context.js';
import { findAtlasLayout } from './layouts.js';
import { readNavigation } from './navigation.js';
import type { PageTrace } from './trace.js';
import { noteUnread } from './unread.js';

const keyOf = (kind: string, name: string): string => `${kind} ${name.toLowerCase()}`;

function documentFinder({ model }: Domain, more: readonly Definition[]): FindDocument {
  const others = new Map(more.map((one) => [keyOf(one.kind, one.name.text), one]));
  return <Kind extends DocumentKind>(kind: Kind, name: string) => {
    const held = model.find<DocumentKind>(kind, name);
    const found = held?.excluded ? undefined : (held ?? others.get(keyOf(kind, name)));
    return (found ?? (kind === 'layout' ? findAtlasLayout(name) : undefined)) as DocumentOf<Kind> | undefined;
  };
}

/** Binds again for as long as that teaches more about the lists that others listen to. */
function bindWith<T>(
  domain: Domain,
  find: FindDocument,
  copiesIn: boolean,
  bind: (context: PageContext) => T,
  trace?: PageTrace,
): T {
  const facts = new ListFacts();
  for (let tries = 1; ; tries++) {
    const known = facts.entities.size + facts.listenedTo.size;
    const context = new PageContext(domain, { find, copiesIn, facts, trace, bindWidget });
    const result = bind(context);
    if (!context.missedSelection || tries === 8 || facts.entities.size + facts.listenedTo.size === known) return result;
  }
}

/** `more` are documents that are not in the model, such as generated pages. Those of the model go first. */
export function bindPages(domain: Domain, more: readonly Definition[] = []): BoundPages {
  const find = documentFinder(domain, more);
  const binderOf = <Kind extends DocumentKind, T>(
    kind: Kind,
    bind: (context: PageContext, document: DocumentOf<Kind>) => T,
  ) => {
    const bound = new Map<DocumentOf<Kind>, T>();
    return (name: string): T | undefined => {
      const document = find(kind, name);
      return (
        document && cached(bound, document, () => bindWith(domain, find, true, (context) => bind(context, document)))
      );
    };
  };
  const signature = binderOf('page', bindSignature);
  let signatures: PageSignature[] | undefined;
  return {
    page: binderOf('page', bindPage),
    signature,
    signatures: () => {
      const pages = (): Definition[] => [...domain.model.all('page'), ...more.filter(({ kind }) => kind === 'page')];
      signatures ??= [...new Set(pages().flatMap(({ name }) => signature(name.text) ?? []))];
      return signatures;
    },
    navigation: binderOf('navigation', bindNavigation),
  };
}

/** The pages of a model that no longer changes. */
export const boundPages = memoizeByObject((domain: Domain) => bindPages(domain));

/** Binds a page without its layout and snippets, and notes in `trace` what each widget is bound to. */
export const tracePage = (domain: Domain, page: DocumentOf<'page'>, trace: PageTrace): BoundPage =>
  bindWith(domain, documentFinder(domain, []), false, (context) => bindPage(context, page), trace);

export const bindProfile = (
  domain: Domain,
  profile: DocumentOf<'navigation'>,
): { navigation: BoundNavigation; menu: BoundMenuItem[] } =>
  bindWith(domain, documentFinder(domain, []), false, (context) => ({
    navigation: bindNavigation(context, profile),
    menu: bindMenu(context, readNavigation(profile.body).menu),
  }));

export interface PageFindings {
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  /** Unknown names that may not be meant as names. */
  readonly doubts: readonly Problem[];
  readonly references: readonly ModelReference[];
  readonly unsupported: PageContext['unsupported'];
}

/** Binds one document without those that it uses, for its problems and references. */
export function examinePage(domain: Domain, document: Extract<Definition, { kind: PageKind }>): PageFindings {
  return bindWith(domain, documentFinder(domain, []), false, (context) => {
    if (document.kind === 'page') bindPage(context, document);
    else if (document.kind === 'snippet') bindSnippet(context, document);
    else if (document.kind === 'layout') bindLayout(context, document);
    // A fragment's names get their meaning where it is used.
    else if (document.kind === 'fragment') noteUnread(context, { ...document, properties: [] });
    else bindNavigation(context, document);
    context.keepReferences('uses');
    const { errors, warnings, doubts, mentions, unsupported } = context;
    return { errors, warnings, doubts, unsupported, references: mentions };
  });
}
