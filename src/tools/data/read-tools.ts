import * as z from 'zod';
import { extend } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { OutOfMemory } from '../../common/heap.js';
import { LIMITS } from '../../common/limits.js';
import { AGGREGATE_FUNCTIONS, aggregateRecords, getLongValue, getRecord, queryRecords } from '../../records/index.js';
import { fits, leadingThatFit, nextOffset, textThatFits } from '../reply-size.js';
import { argumentsOf, defineTool, openObject } from '../tool.js';
import {
  cursor,
  expand,
  fields,
  fitRecord,
  limit,
  objectName,
  offset,
  orderBy,
  recordId,
  timezone,
  total,
  withObject,
} from './shared.js';

/** A reply may hold fewer items than were asked for. So a page that is too large to read is asked for again, shorter. */
async function shortenIfTooLarge<T>(
  limit: number = LIMITS.defaultPageSize,
  read: (limit: number) => Promise<T>,
): Promise<T> {
  try {
    return await read(limit);
  } catch (error) {
    if (!(error instanceof OutOfMemory) || limit === 1) throw error;
    return shortenIfTooLarge(Math.ceil(limit / 8), read);
  }
}

const FILTER = `{"State":"Open","Due":{"$lt":"{today}"},"Order_Customer.Name":{"$icontains":"x"}}. \
Also $ne $gt $gte $lte $in $between $null $startsWith; $or $not in place of a field; $some $none under an association. More in the guide records`;

export const queryRecordsTool = defineTool({
  name: 'query_records',
  title: 'Query records',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  description: 'Finds records. Page with cursor: nextCursor. Ids, Decimals and Longs are strings.',
  input: argumentsOf({
    objectName,
    where: openObject(FILTER).optional(),
    fields,
    expand: expand.describe('Associations to include: "Line_Order.Order_Customer"'),
    timezone,
    orderBy,
    limit,
    cursor,
    offset,
    total: total.describe('false skips the count'),
  }),
  handle: (query, context) =>
    shortenIfTooLarge(query.limit, (limit) =>
      withObject('read', context, query, async (session, entity) => {
        const { items: found, total, rest } = await queryRecords(session, entity, extend(query, { limit }));
        const records = fits(found) ? found : leadingThatFit(found.map(fitRecord));
        const next = await rest(records.length);
        return { object: entity.name.text, records, total, hasMore: 'nextCursor' in next, ...next };
      }),
    ),
});

const alias = z.string().min(1).max(LIMITS.nameLength).optional();

export const aggregateRecordsTool = defineTool({
  name: 'aggregate_records',
  title: 'Aggregate records',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  description: 'Totals records, optionally in groups. where is as in query_records.',
  input: argumentsOf({
    objectName,
    aggregations: z
      .array(argumentsOf({ function: z.enum(AGGREGATE_FUNCTIONS), field: z.string().optional(), alias }))
      .min(1)
      .max(LIMITS.aggregations),
    groupBy: z
      .array(
        z.union([
          z.string(),
          argumentsOf({
            field: z.string(),
            dateGranularity: z.enum(['day', 'week', 'month', 'quarter', 'year']).optional(),
            alias,
          }),
        ]),
      )
      .max(LIMITS.sortFields)
      .optional(),
    where: openObject().optional(),
    timezone,
    orderBy,
    limit,
    cursor,
    offset,
    total,
  }),
  handle: (query, context) =>
    shortenIfTooLarge(query.limit, (limit) =>
      withObject('read', context, query, async (session, entity) => {
        const { items: found, total: totalGroups, rest } = await aggregateRecords(session, entity, { ...query, limit });
        const rows = leadingThatFit(found.map(fitRecord));
        const next = await rest(rows.length);
        return { rows, totalGroups, ...('nextCursor' in next && { truncated: true }), ...next };
      }),
    ),
});

export const getRecordTool = defineTool({
  name: 'get_record',
  title: 'Get a record',
  toolset: 'data',
  scope: 'data:read',
  effect: 'reads',
  description: 'Gets one record. part reads a value too long for one reply.',
  input: argumentsOf({
    objectName,
    recordId,
    fields,
    expand,
    part: argumentsOf({ field: z.string(), offset }).optional(),
    timezone,
  }),
  handle: ({ objectName, recordId, part, fields, expand, timezone }, context) =>
    withObject('read', context, { objectName, timezone }, async (session, entity) => {
      if (!part) return fitRecord(await getRecord(session, entity, recordId, { fields, expand }));
      if (fields || expand) throw new ModelwrightError('INVALID_ARGUMENT', 'part goes without fields and expand.');
      const { field, offset = 0 } = part;
      const { rest, length } = await getLongValue(session, entity, recordId, field, offset);
      const text = textThatFits(rest, 0);
      return { id: recordId, field, text, length, ...nextOffset(offset, text.length, length) };
    }),
});
