import { sameName } from '../../common/text.js';
import { COMMUNITY_COMMONS } from './community-commons.js';
import { EMAIL_CONNECTOR, MODELWRIGHT } from './messages.js';
import {
  ATLAS_CORE,
  AUDIT_TRAIL,
  DATA_WIDGETS,
  DEEP_LINK,
  ENCRYPTION,
  FEEDBACK,
  NANOFLOW_COMMONS,
  OQL,
  UNIT_TESTING,
  WEB_ACTIONS,
} from './other-modules.js';
import { type BuiltInParameter, type ModuleSignatures, parametersOf, type ResultType } from './signature.js';

/** The Java and JavaScript actions that run without their code, by module. `microflows/built-in` carries them out. */
export const BUILT_IN_ACTIONS = {
  System: { VerifyPassword: [{ userName: 'String?', password: 'String?' }, 'Boolean'] },
  Modelwright: MODELWRIGHT,
  CommunityCommons: COMMUNITY_COMMONS,
  NanoflowCommons: NANOFLOW_COMMONS,
  FeedbackModule: FEEDBACK,
  OQL,
  Encryption: ENCRYPTION,
  Email_Connector: EMAIL_CONNECTOR,
  AuditTrail: AUDIT_TRAIL,
  UnitTesting: UNIT_TESTING,
  WebActions: WEB_ACTIONS,
  DataWidgets: DATA_WIDGETS,
  DeepLink: DEEP_LINK,
  Atlas_Core: ATLAS_CORE,
} as const satisfies Record<string, ModuleSignatures>;

export type BuiltInModule = keyof typeof BUILT_IN_ACTIONS;

export interface BuiltInAction {
  readonly module: BuiltInModule;
  /** The name within the module. */
  readonly action: string;
  readonly name: string;
  readonly parameters: readonly BuiltInParameter[];
  readonly result?: ResultType;
  readonly difference?: string;
}

let byName: Map<string, BuiltInAction> | undefined;

function index(): Map<string, BuiltInAction> {
  byName ??= new Map(
    (Object.entries(BUILT_IN_ACTIONS) as [BuiltInModule, ModuleSignatures][]).flatMap(([module, actions]) =>
      Object.entries(actions).map(([action, signature]) => {
        const [name, [, result, difference]] = [`${module}.${action}`, signature];
        return [name.toLowerCase(), { module, action, name, parameters: parametersOf(signature), result, difference }];
      }),
    ),
  );
  return byName;
}

export const builtInActions = (): BuiltInAction[] => [...index().values()];

export const findBuiltInAction = (name: string): BuiltInAction | undefined => index().get(name.toLowerCase());

export const isBuiltInAction = (name: string): boolean => findBuiltInAction(name) !== undefined;

/**
 * For each parameter, the place of its argument, or -1. Versions of a module rename parameters but keep their order, so
 * an argument with an unknown name counts by its place.
 */
export function argumentPlaces({ parameters }: BuiltInAction, given: readonly { readonly name: string }[]): number[] {
  const named = parameters.map(({ name }) => given.findIndex((one) => sameName(one.name, name)));
  return named.map((found, place) => (found < 0 && place < given.length && !named.includes(place) ? place : found));
}
