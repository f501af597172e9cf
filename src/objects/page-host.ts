import type { MessageType } from '../mdl/microflow/tree.js';
import type { Member } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import type { LiveObject } from './live-object.js';
import type { MicroflowValue } from './values.js';

/** What a microflow asks of the open pages. No right has been checked for the objects and values in it. */
export type PageCommand =
  | {
      readonly kind: 'show page';
      readonly page: string;
      readonly arguments: ReadonlyMap<string, MicroflowValue>;
      /** The id of the user task that it is opened for. */
      readonly task?: string;
    }
  | { readonly kind: 'close page' | 'show home page' }
  | { readonly kind: 'download file'; readonly file: LiveObject | undefined; readonly showsInBrowser: boolean }
  | { readonly kind: 'message'; readonly type: MessageType; readonly text: string; readonly isBlocking: boolean }
  | { readonly kind: 'feedback'; readonly object?: LiveObject; readonly member?: Member; readonly text: string }
  /** A built-in action that only a browser can carry out. */
  | {
      readonly kind: 'client action';
      readonly activity: string;
      readonly arguments: Readonly<Record<string, MicroflowValue | Entity>>;
    };

/** Takes the place of a run's report where the caller has pages open. */
export interface PageHost {
  send(command: PageCommand): void;
  /** `isListed` says that lists of their entities may now hold other objects. */
  refresh(objects: readonly LiveObject[], isListed: boolean): void;
}
