import { parse } from 'yaml';
import { ModelwrightError } from '../../common/errors.js';
import { didYouMean } from '../../common/near-name.js';
import { isObject, quote } from '../../common/text.js';
import { type PipelineStep, STEP_NAMES } from '../choices.js';
import { readModelText, type UserPath } from '../files.js';

/** The keys of a config file, which are also the arguments of `gnn_submit_job`. */
export interface PipelineConfig {
  readonly steps?: readonly string[];
  readonly skip_steps?: readonly string[];
  readonly strict?: boolean;
  readonly normalize?: boolean;
  readonly timesteps?: number;
  readonly seed?: number;
  readonly policyLength?: number;
  readonly gamma?: number;
}

type Rule = readonly [wanted: string, test: (value: unknown) => boolean];

const NAMES: Rule = [
  'a list of steps',
  (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
];
const SWITCH: Rule = ['true or false', (value) => typeof value === 'boolean'];
const wholeFrom = (least: number): Rule => [
  `a whole number from ${least} up`,
  (value) => Number.isSafeInteger(value) && Number(value) >= least,
];

const RULES = new Map<string, Rule>([
  ['steps', NAMES],
  ['skip_steps', NAMES],
  ['strict', SWITCH],
  ['normalize', SWITCH],
  ['timesteps', wholeFrom(1)],
  ['seed', wholeFrom(0)],
  ['policyLength', wholeFrom(1)],
  ['gamma', ['a number from 0 up', (value) => Number.isFinite(value) && Number(value) >= 0]],
]);

async function readConfig(file: UserPath): Promise<PipelineConfig> {
  const unfit = (reason: string): ModelwrightError => new ModelwrightError('INVALID_FILE', `${file.shown}: ${reason}`);
  const text = await readModelText(file);
  let config: unknown;
  try {
    config = parse(text, { logLevel: 'error' }) ?? {};
  } catch (error) {
    throw unfit((error as Error).message.split('\n', 1).join());
  }
  if (!isObject(config)) throw unfit('it must hold keys and values, in YAML or JSON.');
  for (const [key, value] of Object.entries(config)) {
    const [wanted, test] = RULES.get(key) ?? [];
    if (!test)
      throw unfit(`${quote(key)} is not one of ${[...RULES.keys()].join(', ')}.${didYouMean(key, RULES.keys())}`);
    if (!test(value)) throw unfit(`${key} must be ${wanted}, not ${quote(value)}.`);
  }
  return config;
}

export interface PipelineSettings extends Omit<PipelineConfig, 'steps' | 'skip_steps'> {
  readonly steps: readonly PipelineStep[];
}

/** Merges the given settings over those of the config file. */
export async function settingsOf(given: PipelineConfig, file?: UserPath): Promise<PipelineSettings> {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  const config: PipelineConfig = { ...(file && (await readConfig(file))), ...Object.fromEntries(defined) };
  const { steps = STEP_NAMES, skip_steps: skipped = [], ...rest } = config;
  const unknown = [...steps, ...skipped].find((name) => !STEP_NAMES.some((step) => step === name));
  if (unknown !== undefined) {
    throw new ModelwrightError(
      'INVALID_ARGUMENT',
      `There is no step ${quote(unknown)}.${didYouMean(unknown, STEP_NAMES)}`,
      {
        hint: `The steps are ${STEP_NAMES.join(', ')}.`,
      },
    );
  }
  return { ...rest, steps: STEP_NAMES.filter((step) => steps.includes(step) && !skipped.includes(step)) };
}
