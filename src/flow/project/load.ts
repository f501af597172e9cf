import type { AnyNode } from 'acorn';
import { quote } from '../../common/text.js';
import type { Domain } from '../../mdl/model/domain.js';
import { Analysis } from '../analysis/analysis.js';
import { checkNodes } from '../analysis/check-nodes.js';
import { checkSettings } from '../analysis/check-settings.js';
import { checkShapes } from '../analysis/check-shapes.js';
import { Findings, type FlowDiagnostic, type Position, type Where } from '../analysis/findings.js';
import { allNodes, type Definition, type FlowNode, type Helper } from '../definition.js';
import { helperDescriptor } from '../descriptor.js';
import type { Block } from '../engine/block.js';
import { runAsBlock } from '../engine/call.js';
import { Program, type Surround } from '../engine/program.js';
import { FlowError } from '../errors.js';
import { isDefinitionText, readDefinition } from '../read-definition.js';
import { readScript } from '../script/read-script.js';
import { Lines, type Script } from '../script/script.js';
import { keyOf } from '../syntax/tree.js';
import { parseYaml, yamlOffsets } from '../yaml.js';

/** FlowScript, YAML or JSON text, or a definition. */
export type Source = string | object;

export interface Checker extends Surround {
  readonly domain: Domain;
  actionNames(): readonly string[];
}

export interface Loaded {
  readonly program: Program;
  /** Absent where the source is a definition. */
  readonly script?: Script;
  locate(where: Where): Position | undefined;
  /** The first and the last line of a node's statement, where it has one of its own. */
  linesOf(node: FlowNode): readonly number[] | undefined;
}

const helperBlock = ({ name, params, nodes }: Helper, program: Program): Block => ({
  ...helperDescriptor(name, params),
  run: (call) => runAsBlock(call, program, program.steps(nodes)),
});

function scriptOffset({ origins, statements, constants }: Script, where: Where): number | undefined {
  if ('offset' in where) return where.offset;
  if ('node' in where)
    return (
      origins.get(where.node)?.values?.get(where.key ?? '') ??
      origins.get(where.node) ??
      statements.get(where.node)
    )?.start;
  const entries = [...constants.values()].flatMap(({ object }): AnyNode[] => object.properties);
  return entries.find((entry) => keyOf(entry) === where.setting)?.start ?? 0;
}

function yamlOffset(text: string, definition: Definition): (where: Where) => number | undefined {
  let known: { at: ReturnType<typeof yamlOffsets>; pointers: Map<FlowNode, string> } | undefined;
  return (where) => {
    if ('offset' in where) return where.offset;
    known ??= {
      at: yamlOffsets(text),
      pointers: new Map(allNodes(definition).map(({ node, pointer }) => [node, pointer])),
    };
    if ('setting' in where) return known.at(['flow', where.setting]);
    return known.at([
      ...(known.pointers.get(where.node)?.split('/').slice(1) ?? []),
      ...(where.key ? [where.key] : []),
    ]);
  };
}

/** Parses a source, and throws at its first syntax error. */
export function load(surround: Surround, name: string, source: Source): Loaded {
  const text = typeof source === 'string' ? source : undefined;
  const script =
    text !== undefined && !isDefinitionText(text) ? readScript(text, (block) => surround.block(block)) : undefined;
  const definition =
    script?.definition ?? readDefinition(text === undefined ? source : parseYaml(text, 'INVALID_DEFINITION'));
  const offsetOf = script
    ? (where: Where) => scriptOffset(script, where)
    : text !== undefined && yamlOffset(text, definition);
  const lines = new Lines(text ?? '');
  const locate = (where: Where): Position | undefined => {
    const offset = offsetOf ? offsetOf(where) : undefined;
    return offset === undefined ? undefined : lines.at(offset);
  };
  const locals = [...(script?.locals.values() ?? [])].flat();
  const lineOf = (node: FlowNode) => locate({ node })?.line;
  const linesOf = (node: FlowNode) => {
    const statement = script?.statements.get(node);
    return statement && [lines.at(statement.start).line, lines.at(statement.end).line];
  };
  return {
    program: new Program({ name, definition, surround, lineOf, locals, helper: helperBlock }),
    script,
    locate,
    linesOf,
  };
}

export interface Checked extends Partial<Loaded> {
  readonly diagnostics: FlowDiagnostic[];
  readonly analysis?: Analysis;
}

/** Turns the error that stopped the parser into diagnostics. */
export function syntaxDiagnostics(error: unknown, name: string, source: Source): FlowDiagnostic[] {
  if (!(error instanceof FlowError)) throw error;
  const findings = new Findings(name, (where) =>
    typeof source === 'string' && 'offset' in where ? new Lines(source).at(where.offset) : undefined,
  );
  findings.add('error', { offset: error.particulars.offset ?? 0 }, error);
  return findings.all;
}

export function check(checker: Checker, name: string, source: Source, { isFragment = false } = {}): Checked {
  let loaded: Loaded;
  try {
    loaded = load(checker, name, source);
  } catch (error) {
    return { diagnostics: syntaxDiagnostics(error, name, source) };
  }
  const { program, script, locate } = loaded;
  const { domain } = checker;
  const findings = new Findings(name, locate);
  const checking = { program, findings, domain, actionNames: () => checker.actionNames() };
  checkSettings(program.source.definition, findings);
  checkNodes(checking);
  const analysis = new Analysis(program, { domain });
  checkShapes(analysis, checking, isFragment);
  for (const { name: local, offset } of script?.redeclared ?? [])
    findings.warn(
      { offset },
      'FLOWSCRIPT_SHADOWED_LOCAL',
      `${quote(local)} is declared again, which overwrites the outer one.`,
      'All locals share one scope, so choose another name.',
    );
  return { ...loaded, analysis, diagnostics: findings.all };
}
