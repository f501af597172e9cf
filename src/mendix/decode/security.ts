import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import {
  commaSeparated,
  type ElementText,
  fixedText,
  identifier,
  type MdlLine,
  optionalClause,
  quoted,
  type Refused,
} from './element-text.js';

export const MODULE_SECURITY = 'Security$ModuleSecurity';

const LEVELS: Readonly<Record<string, string>> = { CheckNothing: 'off', CheckFormsAndMicroflows: 'prototype' };

export function moduleRoleTexts({ name: module, root }: Unit): ElementText[] {
  return root.parts('moduleRoles').map((role) => {
    const name = `${module}.${role.name}`;
    const text = `create or modify module role ${identifier(name)}${optionalClause('description', role.text('description'))};`;
    return fixedText('module role', name, text);
  });
}

const roleLines = (roles: readonly string[], refused: Refused): MdlLine[] =>
  commaSeparated(
    roles
      .filter((role) => !refused.has(`the role ${role}`))
      .map((role) => ({ text: identifier(role), pieces: [`the role ${role}`] })),
  );

function userRoleText(role: Part): ElementText {
  const description = role.text('description') && `, Description: ${quoted(role.text('description'))}`;
  const write: ElementText['write'] = (refused) => [
    { text: `create or modify user role ${identifier(role.name)} ( ModuleRoles: (` },
    ...roleLines(role.texts('moduleRoles'), refused),
    { text: `), ManageAllRoles: ${role.flag('manageAllRoles')}, ManageableRoles: (` },
    ...roleLines(role.texts('manageableRoles'), refused),
    { text: `)${description} );` },
  ];
  return { kind: 'user role', name: role.name, write };
}

function demoUserText(user: Part): ElementText {
  const name = user.text('userName');
  const entity = user.text('entity') && `Entity: ${identifier(user.text('entity'))}, `;
  const write: ElementText['write'] = (refused) => [
    { text: `create or modify demo user ${quoted(name)} ( ${entity}UserRoles: (` },
    ...roleLines(user.texts('userRoles'), refused),
    { text: ') );' },
  ];
  return { kind: 'demo user', name, write };
}

export function projectSecurityTexts({ root }: Unit): ElementText[] {
  const level = LEVELS[root.text('securityLevel')] ?? 'production';
  return [
    fixedText(
      'security',
      'app',
      `alter app security ( SecurityLevel: ${level}, EnableDemoUsers: ${root.flag('enableDemoUsers')} );`,
    ),
    ...root.parts('userRoles').map(userRoleText),
    ...root.parts('demoUsers').map(demoUserText),
  ];
}

/** The settings are a list of parts, each with fields of its own. */
export const settingOf = (settings: Part | undefined, key: string): string | undefined =>
  settings
    ?.children()
    .find((part) => part.text(key))
    ?.text(key);

export function settingsTexts({ root }: Unit): ElementText[] {
  return ['AfterStartupMicroflow', 'BeforeShutdownMicroflow', 'HealthCheckMicroflow'].flatMap((setting) => {
    const value = settingOf(root, setting.charAt(0).toLowerCase() + setting.slice(1));
    return value ? [fixedText('setting', setting, `alter settings runtime ( ${setting}: ${quoted(value)} );`)] : [];
  });
}
