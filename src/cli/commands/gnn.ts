import { type Command, InvalidArgumentError, Option, type OptionValues } from 'commander';
import {
  DEFAULT_REPORT_FOLDER,
  EXPORT_FORMATS,
  FRAMEWORKS,
  MODEL_PARTS,
  PICTURES,
  STEP_NAMES,
} from '../../gnn/choices.js';
import { collectList, wholeNumber } from '../globals.js';

type Handlers = typeof import('../gnn/handlers.js');

const FILES = ['<files...>', 'GNN files, or folders of them; - is standard input'] as const;
const OUTPUT = ['-o, --output <folder>', 'write files there; without it, one result goes to standard output'] as const;

const lazily =
  (name: keyof Handlers) =>
  async (paths: string[], options: OptionValues, command: Command): Promise<void> =>
    (await import('../gnn/handlers.js'))[name](paths, options, command);

const someOf =
  (choices: readonly string[]) =>
  (text: string, earlier?: string[]): string[] => {
    const chosen = collectList(text, earlier);
    if (chosen.length > 0 && chosen.every((item) => choices.includes(item))) return [...new Set(chosen)];
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
  };

function precision(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError('It must be a number from 0 up.');
}

/** `[[0,1],[2,0]]`, or `0,2,1` for one value a step. */
function rows(text: string): number[][] {
  const unfit = new InvalidArgumentError('Write 0,2,1 for one value a step, or [[0,1],[2,0]] for several.');
  let steps: unknown[];
  try {
    steps = JSON.parse(text.trim().startsWith('[') ? text : `[${text}]`);
  } catch {
    throw unfit;
  }
  const lists = steps.map((step) => [step].flat());
  if (lists.length === 0 || !lists.flat().every(Number.isFinite)) throw unfit;
  return lists as number[][];
}

const addPlanning = (command: Command): Command =>
  command
    .option('--seed <number>', 'of the simulation', wholeNumber(0, 2 ** 32 - 1))
    .option('--policy-length <count>', 'how many steps to plan ahead', wholeNumber(1, 2 ** 31))
    .option('--gamma <number>', 'the precision of the choice among policies', precision)
    .option('--normalize', 'run a faulty model, with each distribution divided by its sum');

const addRun = (command: Command): Command =>
  addPlanning(command)
    .option('--observations <list>', 'follow these instead of simulating: 0,2,1 or [[0,1],[2,0]]', rows)
    .option('--actions <list>', "take these in place of the agent's choice", rows)
    .option('--steps <count>', 'how many to simulate', wholeNumber(1, 2 ** 31))
    .addOption(new Option('--part <part>', 'of a model that has both').choices(MODEL_PARTS));

export function registerGnn(program: Command): void {
  const gnn = program
    .command('gnn')
    .description('check, run, draw and translate Active Inference models; needs no workspace');
  const command = (name: string, description: string): Command =>
    gnn
      .command(name)
      .description(description)
      .argument(...FILES);
  command('check', 'check syntax, shapes, sums and the axis order of B')
    .option('--strict', 'fail on warnings too')
    .action(lazily('check'));
  addRun(command('run', "run a model, with pymdp's numbers")).action(lazily('run'));
  command('export', 'write a model in other formats')
    .option('--to <formats>', `${EXPORT_FORMATS.join(', ')} (default: all with -o, else json)`, someOf(EXPORT_FORMATS))
    .option(...OUTPUT)
    .action(lazily('exportFiles'));
  addRun(command('render', 'write a stand-alone PyMDP script or an RxInfer.jl model'))
    .option('--to <frameworks>', `${FRAMEWORKS.join(', ')} (default: pymdp)`, someOf(FRAMEWORKS))
    .option(...OUTPUT)
    .action(lazily('render'));
  addRun(command('draw', 'draw a model or a run as SVG'))
    .option('--pictures <names>', `${PICTURES.join(', ')} (default: all with -o, else graph)`, someOf(PICTURES))
    .option('--mermaid', 'write Mermaid instead, for the graph and the ontology map')
    .option(...OUTPUT)
    .action(lazily('draw'));
  addRun(command('sound', 'turn a model or a run into a WAV'))
    .addOption(new Option('--of <subject>', 'by default the run, if an option describes one').choices(['model', 'run']))
    .option(...OUTPUT)
    .action(lazily('sound'));
  addPlanning(command('report', 'take folders of models through the pipeline, and write a static site'))
    .option('-o, --output <folder>', `where the site goes (default: ${DEFAULT_REPORT_FOLDER})`)
    .option('--steps <names>', `only these of ${STEP_NAMES.join(', ')}`, someOf(STEP_NAMES))
    .option('--skip <names>', 'all but these', someOf(STEP_NAMES))
    .option('--config <file>', 'YAML or JSON with the same settings')
    .option('--timesteps <count>', 'how many to simulate', wholeNumber(1, 2 ** 31))
    .option('--strict', 'count warnings as faults, and exit with 1 if any model is faulty')
    .action(lazily('report'));
}
