import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { LengthOptions } from "../../contracts/options";
import type { planJob } from "../../contracts/plan";
import { hasTrainer, trainerLabel } from "../../contracts/trainer-names";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { countTrained, cut, cutIntoSequences } from "../../core/encode/cut";
import { paddedSize, stepsOf } from "../../measures/steps";
import { noteIfBuiltIn } from "../../model/load-tokenizer";
import { readTrainerConfig, type TrainerConfig } from "../../model/trainer/config";
import { definePass, runPass } from "../../pass/pass";
import { openTraining } from "../../pass/training";
import type { JobContext, JobHandler } from "../../worker/context";
import { packedLengths } from "./packing";
import { type RunSettings, SETTINGS_OF, WITH_NO_TRAINER } from "./run-settings";

type Options = JobOptions<typeof planJob>;

const noTotals = (): Record<"tokens" | "trained" | "cut" | "sides", number> => ({
  tokens: 0,
  trained: 0,
  cut: 0,
  sides: 0,
});

const planPass = definePass({
  job: "plan",
  phase: "Measuring rows",
  async start({ model, length, packs }: { model: EncoderSpec; length: LengthOptions; packs: boolean }) {
    const encoder = await createEncoder(model);
    return {
      chunk(rows) {
        const totals = noTotals();
        const lengths: number[] = [];
        for (const { sides } of rows.encoded(encoder)) {
          const kept = sides.flatMap((side) => cut(side, length) ?? []);
          if (kept.length < sides.length) {
            rows.drop();
            continue;
          }
          for (const side of kept) {
            totals.tokens += side.ids.length;
            totals.trained += countTrained(side) ?? 0;
          }
          totals.cut += Number(kept.some((side, index) => side.ids.length < sides[index].ids.length));
          // Packing splits a long row by itself, within its batch of rows.
          const pieces = sides[0].isSplit && !packs ? cutIntoSequences(sides[0], length) : undefined;
          totals.sides += (pieces ?? kept).length;
          if (pieces) for (const { ids } of pieces) lengths.push(ids.length);
          // A pair's sides are padded together.
          else lengths.push(Math.max(...kept.map(({ ids }) => ids.length)));
        }
        return { totals, lengths: Uint32Array.from(lengths) };
      },
    };
  },
});

/** Loading the model gives the config's warnings, and notes its files. */
async function configOf(options: Options, { environment }: JobContext): Promise<TrainerConfig | undefined> {
  return hasTrainer(options)
    ? readTrainerConfig(options, { environment, watch: (path) => path, warn() {} })
    : undefined;
}

/** An option beats the config. */
async function settingsOf(options: Options, packs: boolean, context: JobContext): Promise<RunSettings> {
  const read = await configOf(options, context);
  const own = read
    ? SETTINGS_OF[read.name](read.config, packs)
    : { ...WITH_NO_TRAINER, padsTo: packs ? ("nothing" as const) : undefined };
  const { batchSize = own.batchSize, gradientAccumulation = own.gradientAccumulation, epochs, devices } = options;
  const settings = { ...own, batchSize, gradientAccumulation };
  if (epochs !== undefined) return { ...settings, epochs, maxSteps: undefined };
  if (own.numBatches === undefined) return settings;
  return {
    ...settings,
    batchSize: options.batchSize ?? Math.ceil(batchSize / devices),
    maxSteps: Math.max(Math.floor(own.numBatches / gradientAccumulation), 1),
  };
}

/** With a trainer, packing changes the cut too, so it is asked for by the trainer's own key. */
async function withPackingKey(options: Options, context: JobContext): Promise<Options> {
  const read = options.pack && (await configOf(options, context));
  if (!read) return options;
  const key = read.name === "axolotl" ? "sample_packing" : "packing";
  return { ...options, trainerSet: { ...options.trainerSet, [key]: true } };
}

export const run: JobHandler<typeof planJob> = async (given, context) => {
  const { devices, tokensPerSecond, pricePerHour } = given;
  if (pricePerHour !== undefined && tokensPerSecond === undefined)
    refuseOption("A cost needs your rate in tokens a second.", "Give it.", setOption("tokensPerSecond"));
  const options = await withPackingKey(given, context);
  const { model, sources, data } = await openTraining(options, context);
  const { trainer } = model;
  const { maxLength, packs = false } = trainer?.plan ?? { maxLength: options.maxLength, packs: options.pack };
  if (trainer && options.pack && !packs)
    refuseOption(
      `Tokenloom follows no packing of these rows by ${trainerLabel(trainer.info)}.`,
      "Turn packing off.",
      setOption("pack", false),
    );
  if (packs && maxLength === undefined)
    refuseOption("Packing needs a maximum length.", "Give one.", setOption("maxLength"));
  if (packs && sources.some(({ reading }) => reading.name === "preference"))
    refuseOption("Preference pairs cannot be packed.", "Turn packing off.", setOption("pack", false));
  const settings = await settingsOf(options, packs, context);
  noteIfBuiltIn(model.tokenizer, context);

  const setup = { model, packs, length: { maxLength, overflow: options.overflow } };
  const rows = runPass(planPass, { sources, setup }, { ...options, data }, context);
  const totals = noTotals();
  const chunks: Uint32Array[] = [];
  for await (const { result } of rows) {
    for (const name of Object.keys(totals) as (keyof typeof totals)[]) totals[name] += result.totals[name];
    chunks.push(result.lengths);
  }
  if (rows.numUsed === 0) {
    const message = "Every row is dropped, so there is nothing to train on.";
    throw new InputError({ code: "no-usable-row", message, action: setOption("maxLength"), at: { file: data } });
  }
  const ofRows = new Uint32Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    ofRows.set(chunk, offset);
    offset += chunk.length;
  }
  const lengths = (packs && maxLength ? packedLengths(ofRows, maxLength, settings.packing) : ofRows).sort();
  const { stepsPerEpoch, steps } = stepsOf(lengths.length, { ...settings, devices });
  const sidesOfRow = totals.sides / ofRows.length;
  const places =
    settings.padsTo === "nothing"
      ? totals.tokens
      : sidesOfRow *
        (settings.padsTo && maxLength ? lengths.length * maxLength : paddedSize(lengths, settings.batchSize));
  const tokensPerStep = totals.tokens / stepsPerEpoch;
  const hours = tokensPerSecond && (tokensPerStep * steps) / tokensPerSecond / 3600;
  const unfollowed = trainer?.info.unfollowed_keys ?? [];
  return {
    tokenizer: model.tokenizer.info,
    trainer: trainer?.info,
    settings: {
      batch_size: settings.batchSize,
      gradient_accumulation: settings.gradientAccumulation,
      devices,
      epochs: settings.maxSteps ? steps / stepsPerEpoch : settings.epochs,
      max_length: maxLength ?? null,
      pack: packs,
    },
    ...rows.report,
    num_dropped: rows.numDropped,
    num_rows_cut: totals.cut,
    num_sequences: lengths.length,
    total_tokens: totals.tokens,
    total_trained_tokens: totals.trained,
    steps_per_epoch: stepsPerEpoch,
    steps,
    tokens_per_step: tokensPerStep,
    padding_share: Math.max(1 - totals.tokens / places, 0),
    hours,
    cost: hours === undefined || pricePerHour === undefined ? undefined : hours * pricePerHour,
    estimated_because: [
      ...settings.doubts,
      ...(unfollowed.length > 0 ? [`These keys are not followed: ${unfollowed.join(", ")}.`] : []),
      ...(rows.numSkipped > 0 ? ["Rows that cannot be used are left out, and a trainer may stop at them."] : []),
      ...(rows.counts["media-not-counted"] ? ["Some rows have media whose tokens are not counted."] : []),
    ],
  };
};
