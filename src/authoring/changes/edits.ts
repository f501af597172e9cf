import { toDocument } from '../../mdl/documents.js';
import type { ElementChange } from '../../mdl/plan/plan.js';
import type { Edit } from '../../workspace/documents.js';

export const editOf = ({ action, element }: ElementChange): Edit => ({
  document: toDocument(element),
  removed: action === 'Dropped',
});
