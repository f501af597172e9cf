import { assertDefined } from '../common/errors.js';
import type { AssociationMember } from '../mdl/model/domain.js';
import { associate, linkedObjects } from './associations.js';
import { type LiveObject, whenLoaded } from './live-object.js';
import type { ObjectSpace } from './object-space.js';
import type { MicroflowValue } from './values.js';

// Objects of the System module's non-persistent entities, such as an HTTP message with its headers.

const HEADER = 'System.HttpHeader';

const messageMember = ({ session }: ObjectSpace): AssociationMember =>
  session.schema.builtInMember(HEADER, 'HttpHeaders') as AssociationMember;

export const valueIn = ({ domain }: ObjectSpace, object: LiveObject, name: string): unknown =>
  object.values.get(assertDefined(domain.member(object.entity, name), name)) ?? null;

export function systemObject(space: ObjectSpace, entity: string, values: Record<string, MicroflowValue>): LiveObject {
  const object = space.create(space.domain.builtIn(entity));
  for (const member of space.domain.members(object.entity)) {
    if (member.name in values) space.set(object, member, values[member.name]);
  }
  return object;
}

export async function httpMessage(
  space: ObjectSpace,
  entity: string,
  values: Record<string, MicroflowValue>,
  headers: Iterable<[string, string]>,
): Promise<LiveObject> {
  const message = systemObject(space, entity, { HttpVersion: 'HTTP/1.1', ...values });
  const link = { member: messageMember(space), reversed: false };
  for (const [Key, Value] of headers)
    await associate(space, systemObject(space, HEADER, { Key, Value }), link, [message]);
  return message;
}

export async function headersOf(space: ObjectSpace, message: LiveObject): Promise<[string, string][]> {
  const headers = await whenLoaded(() =>
    linkedObjects(space, message, { member: messageMember(space), reversed: true }),
  );
  const text = (header: LiveObject, name: string): string => String(valueIn(space, header, name) ?? '');
  return headers.map((header) => [text(header, 'Key'), text(header, 'Value')]);
}
