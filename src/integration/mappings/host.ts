import type { Member } from '../../mdl/model/domain.js';
import type { LiveObject, MicroflowValue, ObjectContext } from '../../objects/index.js';

/** What a mapping needs of the microflow or the service that runs it. */
export interface MappingHost {
  readonly context: ObjectContext;
  /** Whether entity access applies. */
  readonly asCaller: boolean;
  /** Runs a converter, or a microflow that supplies objects. */
  callMicroflow(name: string, values: readonly MicroflowValue[]): Promise<MicroflowValue>;
  /** Is told of each object that an export writes, and of each of its members. */
  readonly onExport?: (object: LiveObject, member?: Member) => void;
}
