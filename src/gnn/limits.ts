/** `docs/gnn.md` gives the same figures to users. */
export const GNN_LIMITS = {
  characters: 16 * 1024 * 1024,
  lines: 500_000,
  modelsPerFile: 100,
  /** This also limits the values in each section. */
  variables: 10_000,
  edges: 100_000,
  axes: 32,
  /** The total elements of the tensors that `default=` fills or that a run supplies. */
  filledElements: 4_000_000,
  factors: 200,
  policies: 100_000,
  policyLength: 64,
  steps: 100_000,
  runOperations: 5_000_000_000,
  runValues: 10_000_000,
  gaussianDimensions: 200,
  drawnVariables: 300,
  drawnEdges: 400,
  drawnCells: 4096,
  soundSeconds: 120,
  filesPerFolder: 20_000,
  runningJobs: 4,
  keptJobs: 100,
  pythonSeconds: 600,
  llmSeconds: 300,
} as const;
