import type { BoundAction, PageCall } from '../../mdl/pages/bound.js';
import type { Json } from '../part.js';
import { entityRef, hasPlainArguments, microflowSettings, pageElement } from './page-values.js';

const pageSettings = (opens: PageCall | undefined): Json | undefined =>
  opens && !opens.title && hasPlainArguments(opens)
    ? pageElement('PageSettings', { page: opens.page, parameterMappings: [] })
    : undefined;

/**
 * Undefined for an action that cannot be written. Mendix's own widgets take a microflow `flat`. A pluggable widget or a
 * menu drops it unless it is `nested` in its settings.
 */
export function clientAction(action: BoundAction | undefined, form: 'flat' | 'nested'): Json | undefined {
  if (!action) return pageElement('NoClientAction');
  if (action.confirm || action.progress) return undefined;
  switch (action.kind) {
    case 'save':
      return pageElement('SaveChangesClientAction', { closePage: action.closesPage });
    case 'cancel':
      return pageElement('CancelChangesClientAction', { closePage: action.closesPage });
    case 'close':
      return pageElement('ClosePageClientAction');
    case 'call': {
      const { call, validates, showsResult, closesPage } = action;
      if (call.callee !== 'microflow' || !hasPlainArguments(call) || !validates || showsResult || closesPage) break;
      const fields = form === 'flat' ? { microflow: call.name } : { microflowSettings: microflowSettings(call) };
      return pageElement('MicroflowClientAction', fields);
    }
    case 'show-page': {
      const settings = pageSettings(action.opens);
      return settings && pageElement('PageClientAction', { pageSettings: settings });
    }
    case 'create': {
      const settings = action.over ? undefined : pageSettings(action.opens);
      return (
        settings &&
        pageElement('CreateObjectClientAction', { entityRef: entityRef(action.entity), pageSettings: settings })
      );
    }
  }
  return undefined;
}
