import type { Modality } from '../generative.js';
import type { GnnFindings } from './findings.js';
import type { GnnScope } from './scope.js';

const KEY = /^(?:sensory|likelihood)_precision(?:_(.+))?$/;
const SYMBOL = /^(?:ω|omega|ζ|zeta|γ_A|gamma_A)(?:_?(.+))?$/;
const TERM = /(?:Sensory|Likelihood)\w*Precision/;

/** A name that gives a sensory precision, and the modalities that it is for. */
interface Source {
  readonly name: string;
  readonly targets: readonly Modality[];
  /** Whether the file picks the targets, by a suffix or a connection. */
  readonly isSpecific: boolean;
}

function sourceOf(scope: GnnScope, name: string, modalities: readonly Modality[]): Source | undefined {
  const [key, symbol] = [KEY.exec(name), SYMBOL.exec(name)];
  const isNamed = key !== null || TERM.test(scope.terms.get(name)?.text ?? '');
  if (!isNamed && !symbol) return undefined;
  const suffix = (key ?? symbol)?.[1];
  const neighbours = scope.neighboursOf(name);
  const suffixed = modalities.filter(({ tensorName }) => tensorName.replace(/^A_?/, '') === suffix);
  const connected = modalities.filter((one) => neighbours.includes(one.tensorName) || neighbours.includes(one.name));
  const targets = connected.length > 0 ? connected : suffixed;
  // A symbol alone could mean anything, such as a frequency or the precision of B.
  const isDescribed = isNamed || /(?:sensory|likelihood) precision/i.test(scope.variables.get(name)?.comment ?? '');
  const isPlainSymbol = symbol !== null && (suffix === undefined || suffixed.length > 0);
  if (targets.length > 0) return isDescribed || isPlainSymbol ? { name, targets, isSpecific: true } : undefined;
  return isDescribed && suffix === undefined ? { name, targets: modalities, isSpecific: false } : undefined;
}

/** Gives each modality the sensory precision that the file states for it, and says which name that was. */
export function withPrecisions(
  scope: GnnScope,
  modalities: readonly Modality[],
  { used, assumptions }: { used: Set<string>; assumptions: string[] },
  findings: GnnFindings,
): Modality[] {
  const names = new Set([...scope.settings.keys(), ...scope.names]);
  const all = [...names].flatMap((name) => sourceOf(scope, name, modalities) ?? []);
  // A general key beside a connected variable restates it, and does not reach the other modalities.
  const specific = all.filter(({ name, isSpecific }) => isSpecific && scope.numbers(name));
  const restates = ({ name, isSpecific }: Source): boolean =>
    !isSpecific && specific.some((other) => String(scope.numbers(other.name)) === String(scope.numbers(name)));
  const chosen = new Map<Modality, { name: string; precision: number }>();
  for (const source of new Set([...specific, ...all])) {
    const { name, targets } = source;
    const values = scope.numbers(name);
    if (!values || ![1, targets.length].includes(values.length)) {
      assumptions.push(`The sensory precision ${name} is not applied: it needs one number, or one for each modality.`);
      continue;
    }
    used.add(name);
    if (values.some((value) => value < 0))
      findings.fatal('negative', scope.lineOf(name), `${name} is a precision, and may not be negative.`);
    for (const [at, modality] of restates(source) ? [] : targets.entries()) {
      if (!chosen.has(modality)) chosen.set(modality, { name, precision: values[at % values.length] as number });
    }
  }
  return modalities.map((modality) => {
    const { name, precision = 1 } = chosen.get(modality) ?? {};
    if (precision === 1) return modality;
    const { tensorName } = modality;
    assumptions.push(
      `${name} is a sensory precision: the agent uses softmax(${precision} ln ${tensorName}), and the world ${tensorName} itself.`,
    );
    return { ...modality, precision };
  });
}
