import type { Element } from '../../mdl/model/elements.js';
import { widgetsIn } from '../../mdl/pages/tree.js';
import { stringOf } from '../../mdl/syntax/passage.js';
import { DOCUMENT_TYPES } from '../project.js';
import type { Studio } from '../studio/studio.js';
import type { PlanContext } from '../write/task.js';

/** Asks Studio Pro for the schemas that decide how these elements are written. */
export async function formsFor(
  studio: Studio,
  changed: readonly Element[],
): Promise<Pick<PlanContext, 'workflowForms' | 'widgetKeys'>> {
  const schemaHas = async (type: string, key: string): Promise<boolean> =>
    changed.some(({ kind }) => kind === 'workflow') && new RegExp(`\\b${key}"?\\??:`).test(await studio.schemaOf(type));
  const widgets = changed.flatMap((one) => (one.kind === 'page' ? widgetsIn(one) : []));
  const widgetKeys = new Map<string, string[]>();
  for (const id of new Set(widgets.flatMap(({ subject }) => stringOf(subject) ?? []))) {
    const keys = await studio.widgetKeys(id);
    if (keys) widgetKeys.set(id, keys);
  }
  const takesContext = await schemaHas(DOCUMENT_TYPES.workflow, 'context');
  const multiTaskTakesPage = await schemaHas('Workflows$MultiUserTaskActivity', 'taskPage');
  return { widgetKeys, workflowForms: { takesContext, multiTaskTakesPage } };
}
