import type { Artifact } from '../artifact.js';
import type { CheckedModel } from '../check/check.js';
import type { Framework } from '../choices.js';
import type { GnnRunOptions } from '../engine/prepare.js';
import { renderPymdp } from './pymdp.js';
import { renderRxInfer } from './rxinfer.js';

const RENDERERS = {
  pymdp: { extension: 'py', render: renderPymdp },
  rxinfer: { extension: 'jl', render: renderRxInfer },
};

export function renderModel(
  checked: CheckedModel,
  slug: string,
  framework: Framework,
  options: GnnRunOptions,
): Artifact & { readonly notes: readonly string[] } {
  const { extension, render } = RENDERERS[framework];
  const { script, notes } = render(checked, options);
  // The suffix also keeps a model named `pymdp` or `json` from hiding the module that its script imports.
  return { name: `${slug}_${framework}.${extension}`, content: script, notes };
}
