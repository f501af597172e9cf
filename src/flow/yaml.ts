import { isNode, parse, parseDocument, type ScalarTag, stringify, YAMLError } from 'yaml';
import { numberOrNumeral } from '../common/numeral.js';
import { FlowError } from './errors.js';
import { copy, requireRoomToParse } from './values.js';

/** Matches long numbers before YAML's own number tags, which would round them. */
const LONG_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  test: /^-?(?=[\d.]{16})(0|[1-9]\d*)(\.\d+)?$/,
  resolve: numberOrNumeral,
};

/** Parses YAML or JSON. A long number keeps its digits. */
export function parseYaml(text: string, code: string): unknown {
  requireRoomToParse(text, 'yaml');
  try {
    return copy(parse(text, { logLevel: 'error', customTags: (tags) => [LONG_NUMBER, ...tags] }) ?? null);
  } catch (error) {
    const offset = error instanceof YAMLError ? error.pos[0] : undefined;
    throw new FlowError(code, `The text is not YAML: ${(error as Error).message.split('\n')[0]?.replace(/:$/, '')}.`, {
      offset,
    });
  }
}

/** Returns a function that gives the offset of the value at a path, or else of its nearest ancestor. */
export function yamlOffsets(text: string): (path: readonly string[]) => number | undefined {
  const document = parseDocument(text);
  const at = (path: readonly string[]): number | undefined => {
    const found = document.getIn(path, true);
    return isNode(found) ? found.range?.[0] : path.length > 0 ? at(path.slice(0, -1)) : undefined;
  };
  return at;
}

export const printYaml = (value: unknown): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
