import { ModelwrightError } from '../../common/errors.js';
import { readScalar } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import type { Entity } from '../../mdl/model/elements.js';
import { VERSION_FIELD } from '../names.js';
import { recordAfterWrite } from '../read/read.js';
import type { FoundRecord } from '../read/select.js';
import type { Session } from '../session.js';

/** Refuses a write from a copy that is out of date. A write that brings no version is not checked. */
export async function refuseIfStale(
  session: Session,
  entity: Entity,
  found: FoundRecord,
  given: unknown,
): Promise<void> {
  if (given === undefined) return;
  const version = readScalar('integer', given);
  if (typeof version !== 'number' || version < 1) {
    const message = `${VERSION_FIELD} must be the number that came with the record, not ${quote(given)}.`;
    throw new ModelwrightError('VALIDATION_ERROR', message);
  }
  if (version === found.version) return;
  const message = `This ${entity.name.text} record has changed since you read it: its ${VERSION_FIELD} is ${found.version}, not ${version}.`;
  throw new ModelwrightError('CONFLICT', message, {
    hint: `Look at its present values, then send what should still change with the new ${VERSION_FIELD}.`,
    current: await recordAfterWrite(session, entity, found.id),
  });
}
