import {
  DATA_SET,
  DOCUMENT_TYPES,
  DOMAIN_MODEL,
  documentKey,
  type MendixProject,
  NAVIGATION,
  type Unit,
} from '../project.js';
import { ICON_COLLECTION, IMAGE_COLLECTION, iconCollectionText, imageCollectionText } from './collections.js';
import { codeActionText, constantText, enumerationText } from './documents.js';
import { domainTexts, VIEW_SOURCE } from './domain-model.js';
import { type DecodeContext, type ElementText, fixedText, identifier, placeholdersIn } from './element-text.js';
import { EXPORT_MAPPING, IMPORT_MAPPING, jsonStructureText, mappingText } from './mappings.js';
import { microflowText } from './microflow.js';
import { menuText, navigationTexts } from './pages/navigation.js';
import { viewText } from './pages/page.js';
import { PUBLISHED_REST_SERVICE, publishedRestText } from './published-rest.js';
import { QUEUE, queueText } from './queue.js';
import { REST_CLIENT, restClientText } from './rest-client.js';
import { SCHEDULED_EVENT, scheduledEventText } from './scheduled-event.js';
import { MODULE_SECURITY, moduleRoleTexts, PROJECT_SECURITY, projectSecurityTexts } from './security.js';
import { settingOf, settingsTexts } from './settings.js';
import { REGULAR_EXPRESSION, regularExpressionText } from './value-rules.js';
import { workflowText } from './workflow.js';

export const SETTINGS = 'Settings$ProjectSettings';

/** The decoders, in an order in which their texts can be applied after the modules and the domain models. */
const DECODERS = new Map<string, (unit: Unit, context: DecodeContext) => ElementText | ElementText[]>([
  [MODULE_SECURITY, moduleRoleTexts],
  [DOCUMENT_TYPES.enumeration, enumerationText],
  [DOCUMENT_TYPES.constant, constantText],
  [QUEUE, queueText],
  [REGULAR_EXPRESSION, regularExpressionText],
  [DOCUMENT_TYPES['java action'], codeActionText],
  [DOCUMENT_TYPES['javascript action'], codeActionText],
  [DOCUMENT_TYPES['json structure'], jsonStructureText],
  [IMPORT_MAPPING, mappingText],
  [EXPORT_MAPPING, mappingText],
  [REST_CLIENT, restClientText],
  ['Microflows$Rule', microflowText],
  [DOCUMENT_TYPES.microflow, microflowText],
  [DOCUMENT_TYPES.nanoflow, microflowText],
  [SCHEDULED_EVENT, scheduledEventText],
  [PUBLISHED_REST_SERVICE, publishedRestText],
  [IMAGE_COLLECTION, imageCollectionText],
  [ICON_COLLECTION, iconCollectionText],
  ['Menus$MenuDocument', menuText],
  ['Pages$Snippet', viewText],
  ['Pages$Layout', viewText],
  [DOCUMENT_TYPES.page, viewText],
  [DOCUMENT_TYPES.workflow, workflowText],
  [PROJECT_SECURITY, projectSecurityTexts],
  [NAVIGATION.type, navigationTexts],
  [SETTINGS, settingsTexts],
]);

/** Whether units of this type are needed to read entities and associations. */
export const holdsDomain = (type: string): boolean =>
  [DOMAIN_MODEL, VIEW_SOURCE, MODULE_SECURITY, PROJECT_SECURITY, SETTINGS].includes(type);

/** Pages, snippets and layouts, which are most of a project's bytes. */
export const isView = (type: string): boolean => DECODERS.get(type) === viewText;

/** False for the types of unit that MDL has no element for. */
export const isDecoded = (type: string): boolean =>
  DECODERS.has(type) || [DOMAIN_MODEL, VIEW_SOURCE, DATA_SET].includes(type);

interface TextOptions extends Pick<DecodeContext, 'assets'> {
  readonly toRun?: boolean;
}

export const defaultLanguageIn = (units: readonly Unit[]): string =>
  settingOf(units.find(({ type }) => type === SETTINGS)?.root, 'defaultLanguageCode') ?? 'en_US';

export function projectTexts(
  { modules, units, designProperties }: MendixProject,
  { toRun = false, assets }: TextOptions = {},
): ElementText[] {
  const language = defaultLanguageIn(units);
  // An excluded document may share its name with the one that is in use.
  const inUse = new Set(units.filter(({ root }) => !root.flag('excluded')).map(documentKey));
  const documents = units.filter((unit) => !unit.root.flag('excluded') || !inUse.has(documentKey(unit)));
  const context = {
    language,
    assets,
    designProperties,
    documents: new Map(documents.map((unit) => [documentKey(unit), unit.root])),
  };
  return [
    ...modules.map(({ name }) => fixedText('module', name, `create or modify module ${identifier(name)};`)),
    ...domainTexts(units, language),
    ...[...DECODERS].flatMap(([type, decode]) =>
      documents
        .filter((unit) => unit.type === type)
        .flatMap((unit) => {
          const texts = decode(unit, toRun ? { ...context, placeholderFor: placeholdersIn(unit.name) } : context);
          return [texts].flat().map((text) => ({ ...text, isExcluded: unit.root.flag('excluded') }));
        }),
    ),
  ];
}
