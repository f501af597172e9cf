import { assertDefined } from '../common/errors.js';
import { BUILT_IN_ADDITIONS, type BuiltInPart } from './built-in-additions.js';
import { readDefinitions } from './documents.js';
import { BUILT_IN_PREFIX, domainOf, isAddedToUsers, isBuiltIn, type Member } from './model/domain.js';
import { type Element, memberNames, moduleOf } from './model/elements.js';
import { Model } from './model/model.js';
import { WORKFLOW_ENTITIES } from './model/workflow-entities.js';
import { REST_OF_SYSTEM } from './system-module.js';

export { isBuiltIn };

/**
 * Every model starts with these elements. They are stored only once a script changes one, and their ids come from their
 * names. Workspaces hold tables and copies of them, so this text never changes: see `BUILT_IN_ADDITIONS`.
 */
const BUILT_INS = `
alter app security ( SecurityLevel: production, EnableDemoUsers: true );

create module System;
create module role System.Administrator;
create module role System.User;

/** Someone who can be given keys. */
create entity System.User (
  Name: String(100) not null unique error message 'A user with this name already exists',
  Password: HashedString,
  /** The keys of an inactive user fail. */
  Active: Boolean default true,
  /** The keys of a blocked user fail. */
  Blocked: Boolean default false
);

/** One record for each user role of the model, which alone can change them. */
create entity System.UserRole (Name: String(100), ModelGUID: String(100) unique);
create association System.UserRoles from System.User to System.UserRole type ReferenceSet owner Both;

create entity System.FileDocument (
  FileID: AutoNumber default 1,
  Name: String(400),
  DeleteAfterDownload: Boolean,
  Contents: Binary,
  HasContents: Boolean,
  /** Of the contents, in bytes. */
  Size: Long default 0,
  owner: AutoOwner, changedBy: AutoChangedBy, createdDate: AutoCreatedDate, changedDate: AutoChangedDate
);
create entity System.Image extends System.FileDocument (PublicThumbnailPath: String(500), EnableCaching: Boolean default true);

/** What $latestError holds in an error handler. */
create non-persistent entity System.Error (ErrorType: String, Message: String, Stacktrace: String);
create non-persistent entity System.SoapFault extends System.Error (Code: String, Reason: String, Node: String, Role: String, Detail: String);
create non-persistent entity System.HttpMessage (HttpVersion: String, Content: String);
create non-persistent entity System.HttpRequest extends System.HttpMessage (Uri: String);
create non-persistent entity System.HttpResponse extends System.HttpMessage (StatusCode: Integer, ReasonPhrase: String);
create non-persistent entity System.HttpHeader (Key: String, Value: String);
create association System.HttpHeaders from System.HttpHeader to System.HttpMessage;

create module Administration;
create module role Administration.Administrator;
create module role Administration.User;
create entity Administration.Account extends System.User (
  FullName: String(200), Email: String(200), IsLocalUser: Boolean default true
);
`;

/**
 * Mendix stores these entities, but few applications use them. A group gets its tables only once a script mentions it.
 */
export const STORED_WHEN_USED: readonly (readonly string[])[] = [
  Object.values(WORKFLOW_ENTITIES),
  ['System.Session'],
  ['System.TokenInformation'],
  ['System.UserReportInfo'],
  ['System.XASInstance'],
  ['System.TaskQueueToken'],
  ['System.SynchronizationError', 'System.SynchronizationErrorFile'],
  ['System.QueuedTask'],
  ['System.ProcessedQueueTask'],
  ['System.ScheduledEventInformation', 'System.XASInstance'],
];

const VERSIONS = [[BUILT_INS, ...REST_OF_SYSTEM], ...BUILT_IN_ADDITIONS];
const models = [new Model()];

/** Version 0 is empty, and each later one adds some elements. Only an upgrade needs any but the newest. */
export function builtInModel(version = VERSIONS.length): Model {
  models[version] ??= withDefinitions(
    builtInModel(version - 1),
    assertDefined(VERSIONS[version - 1], 'built-in version'),
  );
  return models[version];
}

function withDefinitions(base: Model, parts: readonly BuiltInPart[]): Model {
  const model = new Model(base, base.builtInVersion + 1);
  for (const definition of parts.flatMap((part) => (typeof part === 'string' ? readDefinitions(part) : part))) {
    const id = `${BUILT_IN_PREFIX}${definition.kind}:${definition.name.text}`;
    const memberIds = new Map(memberNames(definition).map(({ text }) => [text.toLowerCase(), `${id}.${text}`]));
    model.put({ ...definition, id, memberIds });
  }
  return model;
}

/** Whether a built-in entity gained the member later on, so that a script may have used its name already. */
export function isAddedMember(member: Member): boolean {
  if (!isBuiltIn(member)) return false;
  const first = domainOf(builtInModel(1));
  const entity = first.model.find('entity', member.declaredIn.name.text);
  return entity !== undefined && !first.member(entity, member.name);
}

/** Few callers want these members of users and roles, so replies leave them out unless they are asked for by name. */
export const isShownOnRequest = isAddedToUsers;

/** Whether the element is a built-in that no script has changed. */
export const isUntouched = (element: Element): boolean =>
  builtInModel().find(element.kind, element.name.text) === element;

export const isInSystem = (element: Element): boolean =>
  (element.kind === 'module' ? element.name.text : moduleOf(element)) === 'System';
