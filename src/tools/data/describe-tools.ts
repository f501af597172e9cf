import { timeZoneOf } from '../../core/index.js';
import { describeObject, summarizeObject } from '../../records/index.js';
import { leadingThatFit, nextOffset } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';
import { objectName, offset, withObject } from './shared.js';

export const listObjectsTool = defineTool({
  name: 'list_objects',
  title: 'List objects',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  description: 'Lists the objects (tables) that you may use, your user and your time zone.',
  input: argumentsOf({ offset }),
  handle: ({ offset = 0 }, { runtime, caller }) =>
    runtime.read(caller, (session) => {
      const all = session.permissions.listedObjects();
      const objects = leadingThatFit(all.slice(offset).map((entity) => summarizeObject(session, entity)));
      const user = caller.kind === 'user' ? { id: caller.userId, name: caller.name } : null;
      const timeZone = timeZoneOf(session);
      return { objects, totalCount: all.length, ...nextOffset(offset, objects.length, all.length), user, timeZone };
    }),
});

export const describeObjectTool = defineTool({
  name: 'describe_object',
  title: 'Describe an object',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  description: "An object's fields, allowed values, associations and your rights.",
  input: argumentsOf({ objectName, offset }),
  handle: ({ objectName, offset = 0 }, context) =>
    withObject('read', context, { objectName }, async (session, entity) => {
      const description = describeObject(session, entity);
      const fields = leadingThatFit(description.fields.slice(offset));
      return { ...description, fields, ...nextOffset(offset, fields.length, description.fields.length) };
    }),
});
