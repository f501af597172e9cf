import { Fragment } from 'preact';
import { useState } from 'preact/hooks';
import { groupBy } from '../../../common/collections.js';
import type { DocumentName } from '../../../tools/console/shapes.js';
import { type Call, useSession } from '../api.js';
import { Loaded, useLoad } from '../ui/loading.js';
import { Badge, Empty, Search, Select, Table } from '../ui/parts.js';
import { documentHref } from './document.js';

interface Rule {
  readonly Entity?: string | null;
  readonly Kind?: string | null;
  readonly Name?: string | null;
  readonly Role: string;
  readonly Rights: string;
  readonly Except?: string | null;
  readonly Where?: string | null;
  readonly Check?: string | null;
}

interface UserRole {
  readonly Name: string;
  readonly ModuleRoles: string;
}

const MOST_SHOWN = 300;

async function rowsOf<Row>(call: Call, script: string, offset?: number): Promise<Row[]> {
  const { results } = await call<{ results: [{ rows: Row[]; nextOffset?: number }] }>('query_mdl', { script, offset });
  const [{ rows, nextOffset }] = results;
  return nextOffset === undefined ? rows : [...rows, ...(await rowsOf<Row>(call, script, nextOffset))];
}

const subjectOf = ({ Entity, Name }: Rule): string => Entity ?? Name ?? '';

const documentOf = (rule: Rule): DocumentName => ({
  language: rule.Kind === 'flow' ? 'flow' : 'mdl',
  kind: rule.Kind ?? 'entity',
  name: subjectOf(rule),
});

function Rules({ rules, roles }: { rules: readonly Rule[]; roles: readonly UserRole[] }) {
  const [role, setRole] = useState('');
  const [typed, setTyped] = useState('');
  if (rules.length === 0)
    return <Empty title="There are no access rules">Without one, only the owner has access.</Empty>;
  const held = roles.find(({ Name }) => Name === role)?.ModuleRoles.split(', ');
  const matching = rules.filter(
    (rule) => (!held || held.includes(rule.Role)) && subjectOf(rule).toLowerCase().includes(typed.trim().toLowerCase()),
  );
  const row = (rule: Rule, index: number, own: readonly Rule[]) => (
    <tr key={index}>
      {index === 0 && (
        <td rowSpan={own.length}>
          <a class="subject" href={documentHref(documentOf(rule))}>
            {subjectOf(rule)}
          </a>{' '}
          {rule.Kind && <Badge>{rule.Kind}</Badge>}
        </td>
      )}
      <td>{rule.Role}</td>
      <td class="wide">
        {rule.Rights} {rule.Except && `except ${rule.Except}`}
      </td>
      <td class="wide">
        {rule.Where ? <code>{rule.Where}</code> : rule.Entity && <span class="muted">All records</span>}
        {rule.Check && (
          <div>
            <span class="muted">After a write: </span>
            {rule.Check === 'none' ? 'anything' : <code>{rule.Check}</code>}
          </div>
        )}
      </td>
    </tr>
  );
  return (
    <>
      <div class="toolbar">
        <Select
          label="User role"
          value={role}
          options={[['', 'All user roles'], ...roles.map(({ Name }) => [Name, Name] as const)]}
          onChange={setRole}
        />
        <Search label="Find by name" value={typed} onChange={setTyped} />
        <span class="muted">
          {matching.length > MOST_SHOWN && `The first ${MOST_SHOWN} of ${matching.length} rules. `}
          Rules add up. What none allows is refused.
        </span>
      </div>
      {matching.length === 0 ? (
        <Empty title="No rule matches" />
      ) : (
        <Table stacks columns={['What', 'Module role', 'May', 'Which records']}>
          {[...groupBy(matching.slice(0, MOST_SHOWN), subjectOf)].map(([subject, own]) => (
            <Fragment key={subject}>{own.map(row)}</Fragment>
          ))}
        </Table>
      )}
    </>
  );
}

export function Access() {
  const { call } = useSession();
  const security = useLoad(() =>
    Promise.all([rowsOf<Rule>(call, 'show security matrix'), rowsOf<UserRole>(call, 'show user roles')]),
  );
  return <Loaded from={security}>{([rules, roles]) => <Rules rules={rules} roles={roles} />}</Loaded>;
}
