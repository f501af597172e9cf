import Big from 'big.js';
import { ExpressionError, memoizePattern } from '../../core/index.js';
import { type MicroflowNumber, toBig } from '../../objects/index.js';
import { type Currency, currencyOf, DOLLAR } from './currencies.js';
import { readDecimal } from './numbers.js';
import { unquote } from './quotes.js';

type Affixes = readonly [prefix: string, suffix: string];

/** A pattern of Java's DecimalFormat. */
interface Format {
  readonly positive: Affixes;
  readonly negative: Affixes;
  readonly multiplier: number;
  readonly hasCurrency: boolean;
  readonly whole: { readonly least: number; readonly most: number; readonly group: number };
  readonly fraction: { readonly least: number; readonly most: number; readonly alwaysPoint: boolean };
  /** The minimum number of digits of the exponent, in scientific notation. */
  readonly exponent?: number;
}

const AFFIX = "(?:'[^']*'|[^'#0,.;])*";
const SUBPATTERN = `(${AFFIX})(?:([#0,]+|(?=\\.))(\\.[#0]*)?(?:E(0+))?(${AFFIX}))?`;
const PATTERN = new RegExp(`^${SUBPATTERN}(?:;${SUBPATTERN})?$`);

const zeros = (digits: string): number => digits.split('0').length - 1;

function readPattern(pattern: string, { sign, code }: Currency): Format {
  const affix = (written: string): string =>
    written.replace(/''|'(?:[^']|'')*'|¤¤?/g, (part) => (part[0] === "'" ? unquote(part) : part === '¤' ? sign : code));
  const match = PATTERN.exec(pattern || '#,##0.###');
  const [, prefix = '', whole = '', fraction = '', exponent, suffix = '', negativePrefix, , , , negativeSuffix = ''] =
    match ?? [];
  if (!match || /0.*#|,$/.test(whole) || /#0/.test(fraction)) {
    throw new ExpressionError('A pattern for numbers is not valid. An example is #,##0.00.', pattern);
  }
  const positive = [affix(prefix), affix(suffix)] as const;
  const negative = [affix(negativePrefix ?? ''), affix(negativeSuffix)] as const;
  const signs = (prefix + suffix).replace(/'[^']*'/g, '');
  // Java reads #.## as 0.##, and .## as .0#
  const implied = fraction && zeros(whole + fraction) === 0 ? 1 : 0;
  const digits = whole.replaceAll(',', '').length;
  return {
    positive,
    negative:
      negativePrefix === undefined || negative.join(' ') === positive.join(' ')
        ? [`-${positive[0]}`, positive[1]]
        : negative,
    multiplier: signs.includes('%') ? 100 : signs.includes('‰') ? 1000 : 1,
    hasCurrency: signs.includes('¤'),
    whole: {
      least: zeros(whole) + (whole ? implied : 0),
      most: digits,
      group: whole.includes(',') ? whole.length - whole.lastIndexOf(',') - 1 : 0,
    },
    fraction: {
      least: zeros(fraction) + (whole ? 0 : implied),
      most: Math.max(0, fraction.length - 1),
      alwaysPoint: fraction === '.' || (!whole && !!fraction),
    },
    exponent: exponent?.length,
  };
}

const compile = memoizePattern((pattern) => readPattern(pattern, DOLLAR));

const separators = memoizePattern((locale): { group: string; point: string } => {
  let parts: Intl.NumberFormatPart[];
  try {
    parts = new Intl.NumberFormat([locale.replace('_', '-'), 'en-US']).formatToParts(1_234_567.5);
  } catch {
    throw new ExpressionError('formatDecimal was given no valid locale. An example is nl-NL.', locale);
  }
  const part = (type: string): string => parts.find((one) => one.type === type)?.value ?? '';
  return { group: part('group'), point: part('decimal') };
});

function scientific(number: Big, { whole, fraction }: Format): { mantissa: Big; exponent: number } {
  const rounded = number.prec(Math.max(1, whole.most + fraction.most), Big.roundHalfUp);
  const inSteps = whole.most > 1 && whole.most > whole.least;
  const exponent = inSteps
    ? Math.floor(rounded.e / whole.most) * whole.most
    : rounded.e + 1 - Math.max(whole.least, whole.most);
  return number.eq(0) ? { mantissa: number, exponent: 0 } : { mantissa: rounded.times(`1e${-exponent}`), exponent };
}

/** Rounds half up, which is Mendix's default and not Java's. */
export function formatDecimal(value: MicroflowNumber, pattern: string, locale?: string): string {
  const { group, point } = locale ? separators(locale) : { group: ',', point: '.' };
  const inDollars = compile(pattern);
  const format = locale && inDollars.hasCurrency ? readPattern(pattern, currencyOf(locale)) : inDollars;
  const { whole, fraction } = format;
  const number = toBig(value).times(format.multiplier);
  const parts = format.exponent === undefined ? undefined : scientific(number.abs(), format);
  const shown = parts?.mantissa ?? number.abs().round(fraction.most, Big.roundHalfUp);
  const [before = '', after = ''] = shown.toFixed().split('.');
  const places = after.padEnd(fraction.least, '0');
  let digits = (before === '0' ? '' : before).padStart(whole.least, '0') || (places ? '' : '0');
  if (whole.group > 0 && !parts) {
    const groups = [];
    for (let end = digits.length; end > 0; end -= whole.group)
      groups.push(digits.slice(Math.max(0, end - whole.group), end));
    digits = groups.reverse().join(group);
  }
  const exponent = parts
    ? `E${parts.exponent < 0 ? '-' : ''}${String(Math.abs(parts.exponent)).padStart(format.exponent ?? 0, '0')}`
    : '';
  const [prefix, suffix] = number.lt(0) ? format.negative : format.positive;
  return prefix + digits + (places || fraction.alwaysPoint ? point : '') + places + exponent + suffix;
}

/** Undefined unless the whole text is a number in that pattern. */
export function parseDecimal(text: string, pattern: string): MicroflowNumber | undefined {
  const { positive, negative, multiplier, whole } = compile(pattern);
  const within = ([prefix, suffix]: Affixes): Big | undefined => {
    const digits = text.slice(prefix.length, text.length - suffix.length);
    if (!text.startsWith(prefix) || !text.endsWith(suffix) || /^[+-]|\..*,/.test(digits)) return undefined;
    return readDecimal(whole.group > 0 ? digits.replaceAll(',', '') : digits)?.times(1 / multiplier);
  };
  return within(negative)?.neg() ?? within(positive);
}
