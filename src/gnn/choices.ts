// These lists are kept apart from their implementations, so that tools and commands can show them without loading
// those.

export const EXPORT_FORMATS = ['json', 'xml', 'graphml', 'gexf', 'pickle'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const FRAMEWORKS = ['pymdp', 'rxinfer'] as const;
export type Framework = (typeof FRAMEWORKS)[number];

export const PICTURES = ['graph', 'matrices', 'ontology', 'beliefs', 'free-energy'] as const;
export type Picture = (typeof PICTURES)[number];

export const MODEL_PARTS = ['discrete', 'gaussian'] as const;

export const ANALYSES = ['comprehensive', 'summary', 'complexity', 'connections', 'improvements'] as const;
export type AnalysisKind = (typeof ANALYSES)[number];

export const PROVIDERS = ['ollama', 'openai'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** The steps, in the order in which they run. */
export const PIPELINE_STEPS = {
  validate: 'Writes the findings and the resource estimate.',
  execute: 'Simulates the model, and writes the run.',
  export: 'Writes JSON, XML, GraphML, GEXF and Pickle.',
  render: 'Writes a PyMDP script and an RxInfer.jl model.',
  visualize: 'Draws the graph, heat maps, the ontology map and the run.',
  audio: 'Writes a WAV of the run, or else of the model.',
  website: 'Writes an index and a page for each model.',
} as const;
export type PipelineStep = keyof typeof PIPELINE_STEPS;
export const STEP_NAMES = Object.keys(PIPELINE_STEPS) as [PipelineStep, ...PipelineStep[]];

export const DEFAULT_REPORT_FOLDER = 'gnn-report';
