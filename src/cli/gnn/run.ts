import type { Command } from 'commander';
import type { GnnRunOptions } from '../../gnn/engine/prepare.js';
import { type DiscreteRun, type GaussianRun, type GnnRun, runModel } from '../../gnn/engine/run.js';
import { indexOfLargest, rounded } from '../../gnn/tensor.js';
import { globalsOf } from '../globals.js';
import { print, printJson, printTable } from '../output.js';
import { forEachModel, logNotes, readModelEntries } from './each-model.js';

type Rows = Record<string, unknown>[];

function discreteRows({ steps, factors, modalities, policyCount }: DiscreteRun): Rows {
  const stateNames = (indices: readonly number[]): string =>
    indices.map((state, at) => factors[at]?.states[state]).join(', ');
  return steps.map(({ observation, state, posterior, action, variationalFreeEnergy }, step) => ({
    Step: step,
    ...(state && { 'True state': stateNames(state) }),
    Observed: observation.map((outcome, at) => modalities[at]?.outcomes[outcome]).join(', '),
    'Most probable': posterior
      .map(
        (belief, at) =>
          `${factors[at]?.states[indexOfLargest(belief)]} (${belief[indexOfLargest(belief)]?.toFixed(3)})`,
      )
      .join(', '),
    F: variationalFreeEnergy.toFixed(4),
    ...(policyCount > 1 && {
      Action: factors.flatMap(({ actions }, at) => (actions.length > 1 ? actions[action[at] ?? 0] : [])).join(', '),
    }),
  }));
}

function gaussianRows({ steps }: GaussianRun): Rows {
  const listed = (values: readonly number[]): string => values.map((value) => rounded(value)).join(', ');
  return steps.map(({ observation, state, posterior, variationalFreeEnergy, action }, step) => ({
    Step: step,
    ...(state && { 'True state': listed(state) }),
    Observed: listed(observation),
    Mean: listed(posterior.mean),
    F: variationalFreeEnergy.toFixed(4),
    ...(action && { Action: listed(action) }),
  }));
}

function printRun(file: string, result: GnnRun): void {
  logNotes(file, result.notes);
  const orders = result.engine === 'discrete' ? Object.entries(result.transitions) : [];
  const planning =
    result.engine === 'discrete' && result.policyCount > 1
      ? [`policy length ${result.policyLength}, gamma ${result.gamma}`]
      : [];
  print([result.modelName, ...orders.map(([name, { order }]) => `${name} read as ${order}`), ...planning].join('; '));
  printTable(result.engine === 'discrete' ? discreteRows(result) : gaussianRows(result), 'step');
}

export async function run(paths: string[], options: GnnRunOptions, command: Command): Promise<void> {
  const { json } = globalsOf(command);
  const entries = await readModelEntries(paths);
  const results: object[] = [];
  await forEachModel(entries, ({ file, checked }) => {
    const result = runModel(checked, options);
    if (json) results.push({ file, ...result });
    else printRun(file, result);
  });
  if (json) printJson(entries.length === 1 ? results[0] : results);
}
