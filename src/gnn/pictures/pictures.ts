import { ModelwrightError } from '../../common/errors.js';
import { type Artifact, Slugs } from '../artifact.js';
import type { CheckedModel } from '../check/check.js';
import { PICTURES, type Picture } from '../choices.js';
import type { GnnRun } from '../engine/run.js';
import type { Markup } from '../markup.js';
import type { Tensor } from '../tensor.js';
import { drawGraph } from './graph-picture.js';
import { drawHeatMap } from './heat-map.js';
import { graphAsMermaid, ontologyAsMermaid } from './mermaid.js';
import { drawOntologyMap } from './ontology-map.js';
import { drawBeliefs, drawFreeEnergy } from './timeline.js';

const MOST_HEAT_MAPS = 40;

export interface Drawing extends Artifact {
  readonly picture: Picture;
  /** Absent for Mermaid. */
  readonly svg?: Markup;
}

export interface Drawn {
  readonly drawings: Drawing[];
  /** Why a picture that was asked for is not there. */
  readonly notes: string[];
}

export interface PictureRequest {
  readonly pictures: readonly Picture[];
  readonly formats: readonly ('svg' | 'mermaid')[];
  /** Called only for a picture of a run. */
  run(): GnnRun;
}

const nothingToDraw = (reason: string): ModelwrightError => new ModelwrightError('NOT_FOUND', reason);

/** The vectors and matrices that the file writes out, and those that a run calculates. */
const tensorsOf = ({ scope }: CheckedModel): { name: string; tensor: Tensor }[] =>
  [...scope.values.values()].flatMap(({ name, tensor = scope.evaluated.get(name) }) =>
    tensor && tensor.data.length > 1 ? [{ name, tensor }] : [],
  );

/** The pictures for which a model has anything to show. */
export const picturesFor = (checked: CheckedModel, hasRun: boolean): Picture[] =>
  PICTURES.filter((picture) => {
    if (picture === 'ontology') return checked.annotations.length > 0;
    if (picture === 'matrices') return tensorsOf(checked).length > 0;
    return picture === 'graph' || hasRun;
  });

function svgsOf(checked: CheckedModel, picture: Picture, run: () => GnnRun): (readonly [string, Markup])[] {
  if (picture === 'graph') return [[picture, drawGraph(checked)]];
  if (picture === 'ontology') return [[picture, drawOntologyMap(checked)]];
  if (picture !== 'matrices') return [[picture, (picture === 'beliefs' ? drawBeliefs : drawFreeEnergy)(run())]];
  const tensors = tensorsOf(checked);
  if (tensors.length === 0) throw nothingToDraw('The model gives no vector or matrix.');
  const slugs = new Slugs();
  return tensors
    .slice(0, MOST_HEAT_MAPS)
    .map(({ name, tensor }) => [`matrix-${slugs.claim(name)}`, drawHeatMap(checked, name, tensor)]);
}

const MERMAID: Partial<Record<Picture, (checked: CheckedModel) => string>> = {
  graph: graphAsMermaid,
  ontology: ontologyAsMermaid,
};

/** A picture that cannot be drawn leaves a note, and does not stop the others. */
export function drawModel(checked: CheckedModel, slug: string, { pictures, formats, run }: PictureRequest): Drawn {
  const { drawings, notes }: Drawn = { drawings: [], notes: [] };
  let once: GnnRun | undefined;
  const runOnce = (): GnnRun => {
    once ??= run();
    return once;
  };
  for (const picture of pictures) {
    try {
      if (picture === 'ontology' && checked.annotations.length === 0)
        throw nothingToDraw('The model has no ontology terms.');
      const mermaid = formats.includes('mermaid') ? MERMAID[picture]?.(checked) : undefined;
      if (mermaid) drawings.push({ picture, name: `${slug}.${picture}.mmd`, content: mermaid });
      else if (!formats.includes('svg'))
        throw nothingToDraw('Only the graph and the ontology map have a Mermaid form.');
      for (const [name, svg] of formats.includes('svg') ? svgsOf(checked, picture, runOnce) : []) {
        drawings.push({ picture, name: `${slug}.${name}.svg`, content: `${svg.text}\n`, svg });
      }
    } catch (error) {
      if (!(error instanceof ModelwrightError)) throw error;
      notes.push(`No ${picture} picture. ${error.message}`);
    }
  }
  return { drawings, notes };
}
