import { plural } from '../../common/text.js';
import { withAmendments, withSettings } from '../model/edits.js';
import type { Definition, ElementKind } from '../model/elements.js';
import { SETTING_NAMES } from '../model/settings.js';
import { alterView, mapWidgets, withFragments, withProperties } from '../pages/alter-page.js';
import { findWidgets } from '../pages/find-widgets.js';
import { Problem } from '../problems.js';
import type { LocatedText, Span } from '../source.js';
import type { DocumentChange, Placed } from '../syntax/statements.js';
import { alterWorkflow } from '../workflows/alter-workflow.js';
import type { PendingModel } from './pending-model.js';

function warnKept(pending: PendingModel, what: string, at: Span): void {
  pending.problems.warn(new Problem('not-run', at, `${what} is stored as written, and not run.`));
}

function updateWidgets(
  pending: PendingModel,
  { properties, filter, at }: Placed<Extract<DocumentChange, { kind: 'update-widgets' }>>,
): string {
  const found = findWidgets(pending.model, filter);
  for (const { view, widgets } of found) {
    const matching = new Set(widgets);
    pending.put(
      mapWidgets(view, (widget, original) => [matching.has(original) ? withProperties(widget, properties) : widget]),
      at,
    );
  }
  return `Updated ${plural(found.flatMap(({ widgets }) => widgets).length, 'widget')}`;
}

/** Alters a document that is stored but not run. */
export function alterDocument(pending: PendingModel, statement: Placed<DocumentChange>): string {
  const { model } = pending;
  const { at } = statement;
  const put = (kind: ElementKind, name: LocatedText, definition: Definition | undefined): string =>
    definition ? `${pending.put(definition, at)} ${kind}: ${definition.name.text}` : pending.skipMissing(kind, name);
  switch (statement.kind) {
    case 'alter-settings': {
      const name = { text: 'app', at };
      if (statement.amendments.length > 0)
        warnKept(pending, `Every setting but AfterStartupMicroflow, ${SETTING_NAMES.join(', ')}`, at);
      const held = model.find('settings', name.text) ?? ({ kind: 'settings', name, amendments: [] } as const);
      return put('settings', name, withSettings(held, statement));
    }
    case 'amend': {
      const { target, name, amendment } = statement;
      const held = model.find(target, name.text);
      if (held && !['layout', 'rest client', 'published rest service'].includes(target))
        warnKept(pending, `This change of the ${target} ${name.text}`, at);
      return put(target, name, held && withAmendments(held, [amendment]));
    }
    case 'replace-action': {
      const { target, name, replacement } = statement;
      return put(target, name, { ...model.require(target, name), replacement } as Definition);
    }
    case 'alter-page': {
      const { target, name, operations } = statement;
      const held = model.find(target, name.text);
      return put(
        target,
        name,
        held &&
          withFragments(
            operations.reduce((view, one) => alterView(view, one), held),
            model,
            at,
          ),
      );
    }
    case 'alter-workflow': {
      const held = model.find('workflow', statement.name.text);
      return put(
        'workflow',
        statement.name,
        held && statement.operations.reduce((workflow, one) => alterWorkflow(workflow, one), held),
      );
    }
    case 'update-widgets':
      return updateWidgets(pending, statement);
  }
}
