import type { Definition, Element } from './model/elements.js';
import { printElement } from './print/print-element.js';
import { Problems } from './problems.js';
import { applyAccess } from './script/access.js';
import { Source } from './source.js';
import { parseScript } from './syntax/parse-script.js';
import type { Statement } from './syntax/statements.js';

/** An element as it is stored: its MDL text, and the ids that the text cannot hold. */
export interface MdlDocument {
  readonly id: string;
  readonly language: string;
  readonly kind: string;
  readonly name: string;
  readonly text: string;
  readonly memberIds: Readonly<Record<string, string>>;
}

export const MDL_LANGUAGE = 'mdl';

export function toDocument(element: Element): MdlDocument {
  const { id, kind, name, memberIds } = element;
  const text = printElement(element);
  return { id, language: MDL_LANGUAGE, kind, name: name.text, text, memberIds: Object.fromEntries(memberIds) };
}

/** Reads text that we printed ourselves, so any fault in it is ours. */
export function readDefinitions(text: string): Definition[] {
  const source = new Source(text, { dialect: 1, stored: true });
  const problems = new Problems([source]);
  const definitions: Definition[] = [];
  const take = (statement: Statement): void => {
    const last = definitions.at(-1);
    if (statement.kind === 'create') {
      definitions.push(statement.definition);
    } else if (statement.kind === 'alter-security') {
      const name = { text: 'app', at: statement.at };
      definitions.push({ kind: 'security', name, level: 'production', demoUsers: true, ...statement.properties });
    } else if ((statement.kind === 'grant' || statement.kind === 'revoke') && last?.kind === 'entity') {
      definitions[definitions.length - 1] = applyAccess(last, statement);
    }
  };
  parseScript(source, problems).forEach(take);
  if (problems.failed) throw new Error(`A stored document is not valid MDL: ${problems.diagnostics()[0]?.message}`);
  return definitions;
}

export function fromDocument({ id, name, text, memberIds }: MdlDocument): Element {
  const [definition] = readDefinitions(text);
  if (!definition) throw new Error(`The stored document ${name} is empty`);
  return { ...definition, id, memberIds: new Map(Object.entries(memberIds)) };
}
