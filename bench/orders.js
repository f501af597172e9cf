// The orders that every measured server holds, and the calls that it gets.
import assert from 'node:assert/strict';

export const STATUSES = ['Open', 'Paid', 'Void'];
const PAGE = 20;
/** Leaves room for the ids of users and roles. */
const FIRST_ID = 1001;

/** Spreads consecutive numbers evenly below `bound`, in the same way in every run. */
const scatter = (n, bound) => (n * 7919) % bound;

/** What a caller gives for the nth order. */
export const orderData = (n) => ({
  Name: `Order ${n}`,
  Amount: scatter(n, 1_000_000) / 100,
  Status: STATUSES[n % STATUSES.length],
  Note: `note ${n}`,
});

/** Every other order is the measured user's own. */
export const makeOrders = (count) =>
  Array.from({ length: count }, (_, n) => ({ ...orderData(n), id: FIRST_ID + n, isOwn: n % 2 === 0 }));

/** How many of the descending amounts are at least `least`. */
function countFrom(amounts, least) {
  let [low, high] = [0, amounts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (amounts[middle] >= least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * For each kind of call: the tool, its arguments for the nth call, and a check of the reply. `spell` gives a server's
 * own form of a field's or a status's name.
 */
export function workloads(orders, { objectName, spell = (name) => name }) {
  const [name, amount, status, note] = ['Name', 'Amount', 'Status', 'Note'].map(spell);
  const own = orders.filter(({ isOwn }) => isOwn);
  const ownOrder = (n) => own[scatter(n, own.length)];
  const amounts = STATUSES.map((one) =>
    own.flatMap(({ Status, Amount }) => (Status === one ? Amount : [])).sort((a, b) => b - a),
  );
  return {
    get: {
      tool: 'get_record',
      argumentsFor: (n) => ({ objectName, recordId: String(ownOrder(n).id) }),
      check: (reply, n) => assert.equal(reply[name], ownOrder(n).Name),
    },
    query: {
      tool: 'query_records',
      argumentsFor: (n) => ({
        objectName,
        where: { [status]: spell(orderData(n).Status), [amount]: { $gte: orderData(n).Amount } },
        orderBy: [{ field: amount, order: 'desc' }],
        limit: PAGE,
      }),
      check({ total, records }, n) {
        const sorted = amounts[n % STATUSES.length];
        assert.equal(total, countFrom(sorted, orderData(n).Amount));
        assert.equal(records.length, Math.min(total, PAGE));
        for (const [place, record] of records.entries()) assert.equal(Number(record[amount]), sorted[place]);
      },
    },
    create: {
      tool: 'create_record',
      argumentsFor(n) {
        const { Name, Amount, Status, Note } = orderData(n);
        return { objectName, data: { [name]: Name, [amount]: Amount, [status]: spell(Status), [note]: Note } };
      },
      check: (reply, n) => assert.equal(reply.record[name], orderData(n).Name),
    },
  };
}
