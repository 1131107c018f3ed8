// The steps of a run as transformers' Trainer counts them, and the padding of its batches.

export interface Schedule {
  /** For each device. */
  batchSize: number;
  gradientAccumulation: number;
  devices: number;
  epochs: number;
  /** It beats `epochs`. */
  maxSteps?: number;
  /** Whether an epoch leaves out what does not fill a batch on every device. */
  dropsLast?: boolean;
}

export function stepsOf(numSequences: number, schedule: Schedule): { stepsPerEpoch: number; steps: number } {
  const { batchSize, gradientAccumulation, devices, epochs, maxSteps, dropsLast } = schedule;
  const round = dropsLast ? Math.floor : Math.ceil;
  const batchesOfDevice = round(round(numSequences / batchSize) / devices);
  const stepsPerEpoch = Math.max(Math.ceil(batchesOfDevice / gradientAccumulation), 1);
  return { stepsPerEpoch, steps: maxSteps ?? Math.ceil(epochs * stepsPerEpoch) };
}

/** The mean length of the longest of `count` sequences that are drawn by chance. `sorted` is ascending. */
function expectedLongest(sorted: ArrayLike<number>, count: number): number {
  // `chance` is that of drawing none from `index` up.
  let [expected, chance] = [0, 1];
  for (let index = sorted.length - 1; index >= count - 1 && chance > 0; index--) {
    const below = (chance * (index + 1 - count)) / (index + 1);
    expected += sorted[index] * (chance - below);
    chance = below;
  }
  return expected;
}

/** The places that a shuffled epoch takes on average, when each batch is padded to its longest sequence. */
export function paddedSize(sorted: ArrayLike<number>, batchSize: number): number {
  const rest = sorted.length % batchSize;
  const inFullBatches = sorted.length - rest;
  return (
    (inFullBatches && inFullBatches * expectedLongest(sorted, batchSize)) +
    (rest && rest * expectedLongest(sorted, rest))
  );
}
