import { sameName } from '../../common/text.js';
import { bindWhere } from '../microflow/bind-retrieve.js';
import { STRING, typeOf } from '../microflow/types.js';
import { type Domain, USER_ENTITY } from '../model/domain.js';
import type { Entity } from '../model/elements.js';
import type { XPath } from '../model/xpath.js';
import { printXPath } from '../print/print-xpath.js';
import { unknownName } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseLooseXPath } from '../syntax/parse-xpath.js';
import { bindHook, bindPage, requireElement } from './bind-calls.js';
import type { Branch } from './bind-outcomes.js';
import { bindDueDate, bindText, inMendixSpelling, plainText } from './bind-values.js';
import type { DecisionRule, Participants, Targeting, TaskOutcome, UserTaskBody, Voting } from './bound.js';
import { invalid, type WorkflowBindContext } from './context.js';
import { clauseOf, type WorkflowStep } from './tree.js';

/** The entity whose attributes an XPath for users can name: `alter settings workflows UserEntity = '…'`. */
function userEntityOf(domain: Domain): Entity {
  const stated = (domain.model.find('settings', 'app')?.amendments ?? []).flatMap(
    ({ text }) => /^workflows\b.*\bUserEntity\s*[=:]\s*'?([\w.]+)/is.exec(text.text)?.[1] ?? [],
  );
  const entity = domain.model.find('entity', stated.at(-1) ?? USER_ENTITY);
  return entity && domain.isA(entity, USER_ENTITY) ? entity : domain.builtIn(USER_ENTITY);
}

/** `Manager, Clerk` means the users who have one of these user roles. */
function parseRoles(context: WorkflowBindContext, cursor: Cursor): XPath {
  const operands = cursor.separated((): XPath => {
    const name = cursor.dottedName('a user role');
    if (context.domain.model.find('module role', name.text)) {
      const holders = context.domain.model
        .all('user role')
        .filter(({ moduleRoles }) => moduleRoles.some(({ text }) => sameName(text, name.text)));
      const example = holders[0] ? `, such as ${holders[0].name.text}` : ' that has it';
      throw invalid(name, `${name.text} is a module role. A task targets a user role${example}.`);
    }
    const { at } = name;
    const role = context.domain.model.require('user role', name);
    const steps = [{ name: { text: 'System.UserRoles', at }, reversed: false }];
    const right = { kind: 'string', text: `[%UserRole_${role.name.text}%]`, at } as const;
    return { kind: 'compare', operator: '=', left: { kind: 'path', steps, at }, right };
  });
  const roles: XPath = operands.length === 1 && operands[0] ? operands[0] : { kind: 'or', operands };
  if (cursor.peek().kind === 'end') return roles;
  const example = "[System.UserRoles = '[%UserRole_Name%]' and id != $WorkflowInstance/System.owner]";
  const advice = `To leave some out, such as whoever started the workflow, write: targeting xpath ${example}.`;
  throw invalid(cursor.peek(), `"targeting role" takes only user roles, with commas between them. ${advice}`);
}

/** The ids of user roles of which a user needs one to match. Empty if a user may match without any. */
function rolesRequiredBy(domain: Domain, xpath: XPath): string[] {
  if ('operands' in xpath) {
    const lists = xpath.operands.map((operand) => rolesRequiredBy(domain, operand));
    if (xpath.kind === 'and') return lists.find(({ length }) => length > 0) ?? [];
    return lists.every(({ length }) => length > 0) ? [...new Set(lists.flat())] : [];
  }
  if (xpath.kind !== 'compare' || xpath.operator !== '=') return [];
  const { left, right } = xpath;
  const [first, ...rest] = left.kind === 'path' ? left.steps : [];
  if (rest.length > 0 || !/^(System\.)?UserRoles$/i.test(first?.name.text ?? '') || right.kind !== 'string') return [];
  const role = domain.model.find('user role', /^\[%UserRole_(\w+)%\]$/i.exec(right.text)?.[1] ?? '');
  return role ? [role.id] : [];
}

function bindTargeting(context: WorkflowBindContext, cursor: Cursor): Targeting {
  const { domain } = context;
  const of = cursor.acceptOneOf({ users: 'users', groups: 'groups' } as const) ?? 'users';
  const group = domain.builtIn('System.WorkflowGroup');
  if (cursor.accept('microflow')) {
    const found = typeOf('list', of === 'users' ? domain.builtIn(USER_ENTITY) : group);
    return { kind: 'microflow', of, call: bindHook(context, cursor, [], found) };
  }
  const byRole = of === 'users' && ['role', 'roles', 'user role', 'user roles'].some((words) => cursor.accept(words));
  if (!byRole) cursor.expect('xpath');
  const { kind, text, at } = cursor.peek();
  const isQuoted = !byRole && kind === 'string';
  // Mendix takes an empty XPath for everyone.
  const isEmpty = isQuoted && text.trim() === '';
  if (isEmpty) cursor.next();
  const where = isEmpty ? undefined : byRole ? parseRoles(context, cursor) : parseLooseXPath(cursor);
  const written = inMendixSpelling(context, { text: isQuoted ? text : printXPath(where), at });
  const entity = of === 'groups' ? group : byRole ? domain.builtIn(USER_ENTITY) : userEntityOf(domain);
  const filter = where ? bindWhere(context, entity, where) : { arguments: [] };
  const result = { name: of, slot: -1, type: typeOf('list', entity) };
  return {
    kind: 'xpath',
    of,
    retrieve: { kind: 'retrieve', result, entity, sort: [], first: false, ...filter },
    written,
    roles: where && of === 'users' ? rolesRequiredBy(domain, where) : [],
    isByRole: byRole,
  };
}

/** A whole number from 1, or a percentage. */
export function parseAmount(cursor: Cursor): number {
  const number = cursor.number();
  const most = cursor.sees('percent') ? 100 : 1_000_000;
  const amount = Number(number.text);
  if (Number.isInteger(amount) && amount >= 1 && amount <= most) return amount;
  throw invalid(number, `This must be a whole number from 1 to ${most}.`);
}

function parseParticipants(cursor: Cursor): Participants {
  if (cursor.accept('all')) return { kind: 'all' };
  const amount = parseAmount(cursor);
  return { kind: cursor.accept('percent') ? 'percent' : 'number', amount };
}

function parseOutcome(cursor: Cursor, outcomes: readonly TaskOutcome[]): TaskOutcome {
  const name = cursor.take('string', 'an outcome in quotes');
  const outcome = outcomes.find(({ value }) => sameName(value, name.text));
  if (outcome) return outcome;
  const values = outcomes.map(({ value }) => value);
  // No other script can define it, so it is not reported as a missing name.
  throw invalid(name, `${unknownName('outcome', name, () => values).text} The task has ${values.join(', ')}.`);
}

function bindRule(context: WorkflowBindContext, cursor: Cursor, outcomes: readonly TaskOutcome[]): DecisionRule {
  const start = cursor.peek();
  const fallback = (): TaskOutcome => {
    if (cursor.peek().kind === 'end')
      throw invalid(start, `Say what an undecided vote comes to, as in: fallback '${outcomes.at(-1)?.value}'.`);
    cursor.expect('fallback');
    return parseOutcome(cursor, outcomes);
  };
  return cursor.expectOneOf<() => DecisionRule>({
    consensus: () => ({ kind: 'consensus', fallback: fallback() }),
    majority: () => ({
      kind: cursor.expectOneOf({ 'more than half': 'majority', 'most chosen': 'most-chosen' } as const),
      fallback: fallback(),
    }),
    threshold: () => ({
      kind: 'threshold',
      amount: parseAmount(cursor),
      unit: cursor.expectOneOf({ percent: 'percent', votes: 'votes' } as const),
      fallback: fallback(),
    }),
    veto: () => {
      if (outcomes.length === 2) return { kind: 'veto', veto: parseOutcome(cursor, outcomes) };
      throw invalid(
        start,
        `A veto needs a task with two outcomes, but this has ${outcomes.length}. Decide by consensus instead.`,
      );
    },
    microflow: () => ({ kind: 'microflow', call: bindHook(context, cursor, ['votes', 'task'], STRING) }),
  })();
}

function bindVoting(
  context: WorkflowBindContext,
  step: WorkflowStep,
  first: TaskOutcome,
  outcomes: readonly TaskOutcome[],
): Voting {
  const participants = context.clause(step, 'participants', parseParticipants) ?? { kind: 'all' };
  const rule = context.clause(step, 'decide by', (cursor) => bindRule(context, cursor, outcomes));
  if (!clauseOf(step, 'decide by') && outcomes.length > 1) {
    const advice = `To choose, add: decide by consensus fallback '${outcomes.at(-1)?.value}'.`;
    context.warn(
      step.at,
      `If the votes differ, the outcome is the first one, '${first.value}'. ${advice}`,
      'misleading',
    );
  }
  if (
    rule?.kind === 'threshold' &&
    rule.unit === 'votes' &&
    participants.kind === 'number' &&
    rule.amount > participants.amount
  )
    context.error(
      step.at,
      `${participants.amount} participants cannot give ${rule.amount} votes. Lower the threshold.`,
    );
  return {
    participants,
    rule: rule ?? { kind: 'consensus', fallback: first },
    awaitsAll: context.clause(step, 'await all users', () => true) ?? false,
  };
}

function bindTaskOutcomes(context: WorkflowBindContext, branches: readonly Branch[]): TaskOutcome[] {
  const values: LocatedText[] = [];
  return branches.map(({ written, block }) => {
    const value = context.parse(written.label, (cursor) => {
      const string = cursor.take('string', "an outcome in quotes, such as 'Approve'");
      cursor.accept('->');
      return string;
    });
    if (value.text.trim() === '') throw invalid(value, "An outcome needs a name, such as 'Approve'.");
    if (values.some(({ text }) => sameName(text, value.text)))
      throw invalid(value, `The outcome ${value.text} is given twice.`);
    values.push(value);
    return { ...block, value: value.text };
  });
}

export function bindTask(
  context: WorkflowBindContext,
  step: WorkflowStep,
  caption: string,
  branches: readonly Branch[],
): UserTaskBody {
  const { text: name } = context.parse(step.subject, (cursor) => {
    const stated = cursor.name("the task's name");
    if (cursor.peek().kind === 'string') cursor.next();
    return stated;
  });
  const settings = {
    title: context.clause(step, 'task name', (cursor) => bindText(context, cursor)) ?? plainText(caption),
    description: context.clause(step, 'description', (cursor) => bindText(context, cursor)),
    page: context.clause(step, 'page', (cursor) => bindPage(context, cursor, 'task')),
    targeting: context.clause(step, 'targeting', (cursor) => bindTargeting(context, cursor)) ?? {
      kind: 'none' as const,
    },
    autoAssign: context.clause(step, 'auto assign single user', () => true) ?? false,
    dueDate: context.clause(step, 'due date', (cursor) => bindDueDate(context, cursor)),
    onCreated: context.clause(step, 'on created', (cursor) => {
      cursor.expect('microflow');
      return bindHook(context, cursor, ['task']);
    }),
  };
  // Mendix 9 could give a task an entity of its own. It is only kept.
  context.clause(step, 'entity', (cursor) => requireElement(context, 'entity', cursor.qualifiedName('entity'), 'uses'));
  if (!clauseOf(step, 'targeting') && !clauseOf(step, 'on created')) {
    const message = `The user task ${name} targets nobody, so it waits until someone is assigned. Add: targeting role SomeUserRole.`;
    context.warn(step.at, message, 'misleading');
  }
  const outcomes = bindTaskOutcomes(context, branches);
  const [first] = outcomes;
  if (!first) throw invalid(step, `The user task ${name} has no outcome. Add: outcomes 'Done' { }.`);
  if (outcomes.length === 1 && first.steps.length > 0) {
    const advice = 'Put them after the task, or add an outcome.';
    throw invalid(step, `The user task ${name} has a single outcome, which must not contain activities. ${advice}`);
  }
  const voting = step.kind === 'multi user task' ? bindVoting(context, step, first, outcomes) : undefined;
  return { kind: 'user-task', ...settings, voting, outcomes };
}
