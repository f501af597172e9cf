import { InvalidValue, readScalar } from '../scalar.js';
import { type CredentialName, credentialName, isCredentialName } from './credential-names.js';
import { credentialRangesIn, HOLE, literalParts, withHoles } from './credentials-in-text.js';
import { outsideEscape, type ScanToken, type Syntax, scanTokens, unescapeString } from './tokens.js';

/** A credential that is written out in a text. */
interface Credential {
  /** The name that it is assigned to. Empty if it is the value of the whole document. */
  readonly key: string;
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

/** Returns the text that replaces a credential. */
export type Replacer = (credential: Pick<Credential, 'key' | 'value'>) => string;

export interface ScanOptions {
  readonly syntax: Syntax;
  /** If the document is a constant whose name suggests a credential, that name. It applies to the default value. */
  readonly constant?: CredentialName;
  /** Looks only at what follows `default`. */
  readonly onlyDefaults?: boolean;
}

/** The scanner's state inside one pair of brackets. */
interface Level {
  /** The name that these brackets are the value of. */
  readonly owner: string;
  /** Whether the contents of these brackets are ignored. */
  readonly isSkipped: boolean;
  /** The credential name that applies until the current value ends. */
  key?: CredentialName;
  /** The credential name that applies to the right side of a comparison. */
  compared?: CredentialName;
  /** The last name that was given a value. */
  name: string;
  /** The last string that was a credential's name, as in `{ name: 'X-API-Key', value: … }`. */
  mentioned?: string;
  isCondition?: boolean;
  isXPath?: boolean;
  isDefault?: boolean;
  ternaries: number;
  /** The operands of the current `+` expression. Null stands for an operand that is not a literal. */
  operands: (ScanToken | null)[];
}

/** Functions whose argument is as secret as their result. */
const ENCODERS = /^(?:trim|urlEncode|toString|String|btoa|encodeURIComponent|Buffer\.from|\w*base64\w*)$/i;
/** Properties that are not scanned: texts for people, and the made-up data of a flow's tests. */
const SKIPPED_NAMES = /^@?(?:tests|description|documentation|caption|label|title|tooltip|placeholder|hint)$/i;
const COMPARISON = /^(?:[!=]==?|[<>]=?)$/;
const KEYWORDS = /^(?:if|then|else|elsif|return|empty)$/i;

/** Reads the tokens once, from left to right, and tracks which name the current value is assigned to. */
class Scanner {
  readonly found: Credential[] = [];
  readonly #tokens: readonly ScanToken[];
  readonly #options: ScanOptions;
  readonly #outer: Level[] = [];
  #level: Level = { owner: '', isSkipped: false, name: '', ternaries: 0, operands: [] };
  /** Maps each parameter of the last template (`{1}` and so on) that stands in a credential's place to its name. */
  #parameters = new Map<string, string>();

  constructor(tokens: readonly ScanToken[], options: ScanOptions) {
    this.#tokens = tokens;
    this.#options = options;
    for (const [index, token] of tokens.entries()) this.#take(token, index);
    while (this.#outer.length > 0) this.#close();
    this.#endValue();
  }

  #take(token: ScanToken, index: number): void {
    const { kind, text, start, startsLine } = token;
    const { syntax } = this.#options;
    const previous = this.#tokens[index - 1];
    const followsValue = previous?.kind !== 'symbol' || ')]}'.includes(previous.text);
    if (syntax === 'code' && startsLine && kind !== 'symbol' && followsValue) this.#endValue();
    if (kind === 'string') {
      this.#level.operands.push(token);
      const isValue = /^[:=]$|^constant$/.test(previous?.text ?? '') && !this.#level.isCondition;
      if (isValue && isCredentialName(text)) this.#level.mentioned = text;
    } else if (kind === 'block') {
      for (const one of findCredentials(text, { syntax: 'code' }, start)) this.found.push(one);
    } else if (kind === 'symbol') this.#takeSymbol(text, index);
    else if (syntax === 'mdl') this.#takeWord(text, index);
    else this.#level.operands.push(null);
  }

  #takeSymbol(text: string, index: number): void {
    const level = this.#level;
    if ('([{'.includes(text)) this.#open(text, index);
    else if (')]}'.includes(text)) this.#close();
    else if (text === ',' || text === ';' || (text === ':' && this.#tokens[index - 2]?.text === 'case')) {
      this.#endValue();
      if (text === ';') level.mentioned = undefined;
    } else if (COMPARISON.test(text) || (text === '=' && level.isCondition)) {
      this.#endOperands(undefined);
      level.compared = this.#keyBefore(index);
    } else if (text === '?') {
      this.#endOperands(level.compared);
      level.ternaries++;
    } else if (text === ':' && level.ternaries > 0) {
      this.#endOperands();
      level.ternaries--;
    } else if (text === ':' || text === '=') this.#startValue(this.#nameBefore(index), this.#keyBefore(index));
    else if (text !== '+') this.#endOperands();
  }

  /** In MDL, a bare word that is not a function ends the current value, as `returns` does after a header. */
  #takeWord(text: string, index: number): void {
    const [level, word] = [this.#level, text.toLowerCase()];
    const [previous, next] = [this.#tokens[index - 1], this.#tokens[index + 1]];
    const isKey = next?.text === ':' || next?.text === '=';
    const isCall = next?.text === '(' && previous?.kind !== 'string' && word !== 'with';
    if (word === 'if' || word === 'elsif' || word === 'then' || word === 'else') {
      this.#endOperands();
      level.isCondition = word.endsWith('if') && previous?.text !== 'end';
    } else if (level.isCondition && (word === 'and' || word === 'or')) this.#endOperands();
    else if (word === 'where' && !isKey) {
      this.#endValue();
      level.isXPath = true;
    } else if (word === 'password' && !isKey) {
      this.#endOperands();
      this.#startValue(text, credentialName(text));
    } else if (word === 'basic' && next?.kind === 'string') {
      // Some services take their key as the user's name.
      this.#startValue(text, { name: 'user', needs: 'generated' });
    } else if (word === 'value' && !isKey) this.#startValue(text, this.#keyBefore(index));
    else if (word === 'default' && !isKey) {
      this.#startValue(level.name, credentialName(level.name));
      level.isDefault = true;
    } else if (word === 'begin') this.#endValue();
    else if (SKIPPED_NAMES.test(text) && next?.kind === 'string') this.#startValue(text, undefined);
    else if (/\W/.test(text) || word === 'empty' || isCall || level.isCondition) level.operands.push(null);
    else {
      this.#endOperands();
      const name = SKIPPED_NAMES.test(level.name) ? '' : level.name;
      Object.assign(level, { name, key: undefined, isDefault: false });
    }
  }

  /** Returns the name that is assigned to: `a` in `a = `, `declare $a String = `, `$b/a = ` and `b["a"] = `. */
  #nameBefore(index: number): string {
    const [last, before] = [this.#tokens[index - 1], this.#tokens[index - 2]];
    const isSkipped = last?.text === ']' || (last?.text === 'String' && before?.text.startsWith('$'));
    return ((isSkipped ? before : last)?.text ?? '').replace(/^.*\/|[$"]/g, '');
  }

  #keyBefore(index: number): CredentialName | undefined {
    const [name, { owner, mentioned }] = [this.#nameBefore(index), this.#level];
    const parameter = this.#parameters.get(name);
    if (parameter !== undefined) return { name: parameter, needs: 'any' };
    if (name === 'DefaultValue' && this.#options.constant) return this.#options.constant;
    if (name === 'default') return credentialName(owner);
    if (/^value$/i.test(name) && mentioned) return credentialName(mentioned);
    const isHeader = /headers$/i.test(owner) || this.#tokens[index - 2]?.text === 'header';
    if (isHeader && /^(?:cookie|auth|(?:.+-)?authorization)$/i.test(name)) return { name, needs: 'any' };
    const key = credentialName(name);
    return isHeader && key?.needs === 'generated' && /-key$/i.test(name) ? { name, needs: 'unusual' } : key;
  }

  #open(bracket: string, index: number): void {
    const [level, previous] = [this.#level, this.#tokens[index - 1]];
    const isCall = previous?.kind === 'name' && !KEYWORDS.test(previous.text) && previous.text !== 'password';
    const inherits = bracket === '(' && !level.isCondition && (!isCall || ENCODERS.test(previous.text));
    const owner = previous?.text === ':' || previous?.text === '=' ? level.name : '';
    level.operands.push(null);
    this.#outer.push(level);
    this.#level = {
      owner,
      isSkipped: level.isSkipped || level.isXPath === true || SKIPPED_NAMES.test(owner),
      key: inherits ? level.key : undefined,
      isCondition: level.isCondition,
      name: '',
      ternaries: 0,
      operands: [],
    };
  }

  #close(): void {
    this.#endValue();
    this.#level = this.#outer.pop() ?? this.#level;
  }

  #startValue(name: string, key: CredentialName | undefined): void {
    this.#endOperands(undefined);
    Object.assign(this.#level, { name, key });
  }

  #endValue(): void {
    this.#endOperands();
    Object.assign(this.#level, { key: undefined, name: '', isXPath: false, isDefault: false, ternaries: 0 });
  }

  /** Scans the operands as one joined text, so that `'Bearer ' + 'abc'` is read as `Bearer abc`. */
  #endOperands(...given: [key?: CredentialName]): void {
    const level = this.#level;
    const [key] = given.length > 0 ? given : [level.compared ?? (level.isCondition ? undefined : level.key)];
    const operands = level.operands.splice(0);
    level.compared = undefined;
    const isSkipped = level.isSkipped || level.isXPath || SKIPPED_NAMES.test(level.name);
    if (isSkipped || (this.#options.onlyDefaults && !level.isDefault) || !operands.some(Boolean)) return;
    const joined = operands.map((operand) => operand?.text ?? HOLE).join('');
    const text = withHoles(joined);
    const places = credentialRangesIn(text, key);
    if (/\{\d+\}/.test(joined)) {
      const parametersIn = (part: string): string[] => part.match(/\{\d+\}/g) ?? [];
      this.#parameters = new Map(
        places.flatMap(({ key, start, end }) => parametersIn(joined.slice(start, end)).map((one) => [one, key])),
      );
    }
    const parts = places.flatMap((place) => literalParts(text, place));
    let [offset, next] = [0, 0];
    for (const operand of operands) {
      const limit = offset + (operand?.text.length ?? 1);
      for (let part = parts[next]; part && part.start < limit; part = parts[++next]) {
        const within = (at: number): number => outsideEscape(operand?.text ?? '', at - offset, this.#options.syntax);
        const [start, end] = [within(Math.max(part.start, offset)), within(Math.min(part.end, limit))];
        if (operand && start < end) {
          const value = unescapeString(operand.text.slice(start, end), this.#options.syntax);
          const own = part.key === this.#options.constant?.name ? '' : part.key;
          this.found.push({ key: own, value, start: operand.start + start, end: operand.start + end });
        }
        // The credential continues in the next operand.
        if (part.end > limit) break;
      }
      offset = limit;
    }
  }
}

function findCredentials(text: string, options: ScanOptions, offset = 0): Credential[] {
  const scan = (tokens: readonly ScanToken[]): Credential[] =>
    new Scanner(
      tokens.filter(({ kind }) => kind !== 'comment'),
      options,
    ).found;
  const tokens = [...scanTokens(text, options.syntax, offset)];
  // Commented-out code can still hold credentials. MDL's comments are skipped, because its parser drops them.
  const comments = options.syntax === 'code' ? tokens.filter(({ kind }) => kind === 'comment') : [];
  return [tokens, ...comments.map((comment) => [...scanTokens(comment.text, 'code', comment.start)])].flatMap(scan);
}

/** Most texts have none of these, and need no scan. */
const MAY_HOLD_CREDENTIAL =
  /pass|pwd|pat\b|salt|secret|token|key|auth|credential|cookie|bearer|basic|:\/\/|[?&](?:sig|appid|code)/i;

/** Escapes can produce blank or binary text, which cannot be stored as a secret. */
const canBeStored = ({ value }: Credential): boolean =>
  value.trim() !== '' && !(readScalar('text', value) instanceof InvalidValue);

function splice(text: string, found: readonly Credential[], replace: Replacer): string {
  let [result, from] = ['', 0];
  for (const credential of found.filter(canBeStored).sort((a, b) => a.start - b.start)) {
    result += text.slice(from, credential.start) + replace(credential);
    from = credential.end;
  }
  return result + text.slice(from);
}

/** Replaces each credential in the text, in order, and leaves the rest unchanged. */
export function replaceCredentials(text: string, options: ScanOptions, replace: Replacer): string {
  if (!MAY_HOLD_CREDENTIAL.test(text)) return text;
  return splice(text, findCredentials(text, options), replace);
}

/** Like `replaceCredentials`, for a single value and the name that it is assigned to. */
export function replaceInValue(value: string, name: string, replace: Replacer): string {
  const text = withHoles(value);
  const parts = credentialRangesIn(text, credentialName(name)).flatMap((place) => literalParts(text, place));
  return splice(
    value,
    parts.map((part) => ({ ...part, value: value.slice(part.start, part.end) })),
    replace,
  );
}
