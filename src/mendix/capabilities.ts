import { Problem } from '../mdl/problems.js';
import type { Span } from '../mdl/source.js';

/** What a running Studio Pro reveals about its abilities. */
export interface StudioAbilities {
  has(tool: string): boolean;
  /** From 11.14: an update can replace an element, and a microflow is created as a skeleton. */
  readonly replacesElements: boolean;
}

/** Why the server cannot do it, or undefined if it can. */
type Obstacle = (server: StudioAbilities) => string | undefined;

const tools =
  (...needed: string[]): Obstacle =>
  (server) => {
    const missing = needed.filter((tool) => !server.has(tool));
    return missing.length > 0 ? `This Studio Pro has no ${missing.join(' or ')}.` : undefined;
  };

const updates = tools('ped_update_document', 'ped_check_errors');
const documents = tools('ped_find_document', 'ped_create_document', 'ped_update_document', 'ped_check_errors');
const pages: Obstacle = (server) =>
  tools('pg_read_page', server.has('pg_write_page') ? 'pg_write_page' : 'pg_patch_page')(server);
const since1112: Obstacle = (server) =>
  updates(server) ??
  (server.has('list_modules') || server.has('pg_patch_page') ? undefined : 'That needs Studio Pro 11.12 or later.');
const since1114: Obstacle = (server) =>
  documents(server) ?? (server.replacesElements ? undefined : 'That needs Studio Pro 11.14 or later.');
const deletes: Obstacle = (server) =>
  server.has('ped_delete_document') ? undefined : 'Before 11.16 its server has no tool for that. Do it in Studio Pro.';
const never =
  (reason: string): Obstacle =>
  () =>
    reason;

const REFUSED = never('Its server refuses that. Do it in Studio Pro.');
const UNTRIED = never('Its server is not known to do that. Do it in Studio Pro.');
const UNWRITTEN = never('The limit is ours: we know no form in which its server keeps that. Do it in Studio Pro.');

/** The single source for `mcp capabilities` and for every refusal. */
const CAPABILITIES = {
  modules: ['create modules', tools('ped_create_module')],
  entities: ['create, change, rename and drop entities and their attributes', updates],
  validation: ['make attributes required or unique', updates],
  defaults: ['set the defaults of attributes', since1112],
  associations: ['create, change, rename and drop associations within a module', updates],
  'access-rules': ['grant access to entities', since1112],
  enumerations: ['create and change enumerations', documents],
  constants: ['create and change constants', documents],
  microflows: ['create and change microflows', documents],
  'return-types': ['change what a microflow returns', since1114],
  pages: ['create, replace and alter pages', pages],
  workflows: ['create, replace and alter workflows', documents],
  navigation: ["set a profile's home, sign-in and not-found pages, and its menu", updates],
  'json-structures': ['create JSON structures', documents],
  'replace-elements': ['put another kind of targeting, decision rule, action or home in place of one', since1114],
  'drop-documents': ['drop documents', deletes],
  security: ['change roles, demo users, the security level or the settings', REFUSED],
  revoke: ['take access away', REFUSED],
  'write-checks': ['grant access with a check', never("Mendix's access rules have none.")],
  'other-constraints': [
    'make an association not null, or members unique together',
    never('Mendix has no such rule. Check it in a before-commit microflow.'),
  ],
  'document-access': ['grant access to microflows, pages or workflows', UNTRIED],
  'change-types': [
    'change the type of an attribute or a constant',
    never('Making it anew would lose its data. Do it in Studio Pro.'),
  ],
  'name-swaps': ['give something a name that another gives up in the same script', never('Use two scripts.')],
  'other-constants': ['create constants of an enumeration or a binary type', REFUSED],
  'other-drops': ['drop modules, navigation or other kinds of document', UNTRIED],
  'move-documents': ['move or rename modules or documents', REFUSED],
  'refused-documents': ['create nanoflows, Java actions, business event services or mappings', REFUSED],
  'other-documents': ['write other documents than the manual lists', UNTRIED],
  'view-entities': [
    'write view entities',
    never('Their attributes would be out of step with the query. Do it in Studio Pro.'),
  ],
  'entity-options': [
    'write non-persistent entities, indexes, event handlers, system members or calculated attributes, or change a generalization',
    UNTRIED,
  ],
  'association-options': [
    'link entities of two modules, or set the delete behaviour or the ends of an association',
    UNTRIED,
  ],
  'other-activities': ['write other activities than the manual lists', UNWRITTEN],
  'other-widgets': ['write other widgets, properties or page changes than the manual lists', UNWRITTEN],
  'other-steps': ['write other parts of a workflow than the manual lists', UNTRIED],
  'other-navigation': ['write other parts of the navigation than the manual lists', UNTRIED],
  'missing-widgets': [
    'write a pluggable widget without its schema',
    never('Its server gave none. Check the id, and that the project has the widget.'),
  ],
  'event-endings': [
    'write a boundary event that ends otherwise',
    never("Its server's constructor would change the ending."),
  ],
  'pageless-tasks': ['write a user task without a page', never('Mendix requires one. Add "page Module.Name".')],
  'read-pages': [
    'write back a page that was read from a project',
    never('It is not read in full, so parts of it would be lost. Use "alter page".'),
  ],
  'unread-parts': [
    'change what it has not understood',
    never('The limit is ours. Give the project file with -p if a name is unknown, or do it in Studio Pro.'),
  ],
  'ours-only': [
    'write tests, flows, style sheets, replaced actions, or its own actions for mail and webhooks',
    never('Mendix has none. Take it out of the script.'),
  ],
  marketplace: [
    'change System or a Marketplace module',
    never('It is not writable. Extend it from a module of your own.'),
  ],
  'reserved-names': ['use a name that Mendix reserves', never('Choose another.')],
} as const satisfies Record<string, readonly [does: string, obstacle: Obstacle]>;

export type Feature = keyof typeof CAPABILITIES;

/** Reports that the script needs a feature for a subject. It does not throw, so that one pass finds all refusals. */
export type RequireFeature = (feature: Feature, at: Span, subject: string) => void;

export interface Capability {
  readonly feature: string;
  readonly description: string;
  readonly available: boolean;
  readonly reason: string | null;
}

export const studioCapabilities = (server: StudioAbilities): Capability[] =>
  Object.entries(CAPABILITIES).map(([feature, [description, obstacle]]) => {
    const reason = obstacle(server) ?? null;
    return { feature, description, available: reason === null, reason };
  });

export const featureChecker =
  (server: StudioAbilities, report: (problem: Problem) => void): RequireFeature =>
  (feature, at, subject) => {
    const [does, obstacle] = CAPABILITIES[feature];
    const reason = obstacle(server);
    const code = feature === 'reserved-names' ? 'reserved-name' : 'unsupported';
    if (reason)
      report(
        new Problem(code, at, `${subject}: Modelwright cannot ${does} through Studio Pro (${feature}). ${reason}`),
      );
  };
