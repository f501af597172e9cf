import * as z from 'zod';
import { slugOf } from '../../gnn/artifact.js';
import { EXPORT_FORMATS, FRAMEWORKS, PICTURES } from '../../gnn/choices.js';
import { argumentsOf, defineTool } from '../tool.js';
import { deliver } from './replies.js';
import { loadSource, MODEL_SOURCE, RUN_OPTIONS, WRITES_FILES } from './source.js';

const OUTPUT = z.string().optional().describe('Without it, the reply holds the files.');

const exportFile = defineTool({
  ...WRITES_FILES,
  name: 'export_single_gnn_file',
  title: 'Export a GNN model',
  description: 'Writes a model as JSON, XML, GraphML, GEXF or a Python pickle.',
  input: argumentsOf({
    ...MODEL_SOURCE,
    formats: z
      .array(z.enum(EXPORT_FORMATS))
      .min(1)
      .default([...EXPORT_FORMATS]),
    output_directory: OUTPUT,
  }),
  async handle(args, context) {
    const { checked, stem, siblings } = await loadSource(args, context);
    const { exportModel } = await import('../../gnn/export/export.js');
    const artifacts = [...new Set(args.formats)].map((format) => exportModel(checked, slugOf(stem), format));
    return { success: true, ...siblings, ...(await deliver(artifacts, args.output_directory, context)) };
  },
});

const render = defineTool({
  ...WRITES_FILES,
  name: 'render_gnn_to_format',
  title: 'Render a GNN model as a program',
  description: 'Writes a stand-alone PyMDP script or an RxInfer.jl model, set up for the given run.',
  input: argumentsOf({
    ...MODEL_SOURCE,
    framework: z.enum(FRAMEWORKS).default('pymdp'),
    ...RUN_OPTIONS,
    output_directory: OUTPUT,
  }),
  async handle(args, context) {
    const { checked, stem, siblings } = await loadSource(args, context);
    const script = (await import('../../gnn/render/render.js')).renderModel(
      checked,
      slugOf(stem),
      args.framework,
      args,
    );
    return {
      success: true,
      ...siblings,
      notes: script.notes,
      ...(await deliver([script], args.output_directory, context)),
    };
  },
});

const visualize = defineTool({
  ...WRITES_FILES,
  name: 'visualize_gnn_model',
  title: 'Draw a GNN model',
  description:
    "Draws the variable graph, heat maps of the tensors, the ontology map, and a run's beliefs and free energy. The graph and the ontology map also come as Mermaid.",
  input: argumentsOf({
    ...MODEL_SOURCE,
    pictures: z
      .array(z.enum(PICTURES))
      .min(1)
      .default([...PICTURES]),
    format: z.enum(['svg', 'mermaid']).default('svg'),
    ...RUN_OPTIONS,
    output_directory: OUTPUT,
  }),
  async handle(args, context) {
    const { checked, stem, siblings } = await loadSource(args, context);
    const [{ drawModel }, { runModel }] = await Promise.all([
      import('../../gnn/pictures/pictures.js'),
      import('../../gnn/engine/run.js'),
    ]);
    const request = {
      pictures: [...new Set(args.pictures)],
      formats: [args.format],
      run: () => runModel(checked, args),
    };
    const { drawings, notes } = drawModel(checked, slugOf(stem), request);
    return {
      success: drawings.length > 0,
      ...siblings,
      notes,
      ...(await deliver(drawings, args.output_directory, context)),
    };
  },
});

const sonify = defineTool({
  ...WRITES_FILES,
  usesHost: true,
  name: 'sonify_gnn_model',
  title: 'Turn a GNN model into sound',
  description:
    'Writes a WAV of a model (a note for each variable) or of a run (a chord for each belief, which trembles with surprise).',
  input: argumentsOf({
    ...MODEL_SOURCE,
    of: z.enum(['model', 'run']).optional().describe('By default the run, if anything about one is given.'),
    ...RUN_OPTIONS,
    output_directory: z.string(),
  }),
  async handle(args, context) {
    const { checked, stem, siblings } = await loadSource(args, context);
    const [{ scoreOf }, { BEAT_SECONDS, toWav }] = await Promise.all([
      import('../../gnn/sound/score.js'),
      import('../../gnn/sound/wav.js'),
    ]);
    const beats = scoreOf(checked, args);
    const written = await deliver(
      [{ name: `${slugOf(stem)}.wav`, content: toWav(beats) }],
      args.output_directory,
      context,
    );
    return { success: true, ...siblings, seconds: beats.length * BEAT_SECONDS, ...written };
  },
});

export const outputTools = [exportFile, render, visualize, sonify];
