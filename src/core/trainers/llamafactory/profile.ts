// LLaMA-Factory's supervised and preference training.
import { isObject, type Json } from "../../../json/value";
import type { Encoded } from "../../encode/encoder";
import { valueAt } from "../../records/column";
import { type Conversation, type DataRecord, examplesOf } from "../../records/record";
import type { Shape } from "../../records/shape";
import { crash, refuse } from "../failure";
import { defineProfile, type RowEncoder, type StartContext } from "../profile";
import { datasetsOf } from "./datasets";
import { derivedTemplate } from "./derived-template";
import { type Entry, entryFor } from "./entry";
import { withImages } from "./images";
import { isHarmless } from "./keys";
import type { Settings } from "./plan";
import { readSample, type Sample, type Turn } from "./rows";
import { type Selection, timesTrained } from "./selection";
import { SampleEncoder } from "./sequences";
import { MEDIA, type SlotTemplate } from "./template";

export const profile = defineProfile<Settings, Entry>({
  package: { folder: "llamafactory", distribution: "llamafactory", testedVersion: "0.9.5" },
  keys: { model: "model_name_or_path", maxLength: "cutoff_len" },
  flags: {
    "trainOn=all": { train_on_prompt: true, mask_history: false },
    "trainOn=last": { mask_history: true, train_on_prompt: false },
  },
  isHarmless,
  datasets: datasetsOf,
  plan: async (context) => (await import("./plan")).planOf(context),
  timesTrained: ({ selection }, numRows) => timesTrained(selection as Selection, numRows),
  start,
  plainRows: ({ template, overrides, openAi }) => ({
    needles: [
      ...{ ...template, ...overrides }.thoughtWords.map((word) => word.trim()),
      ...MEDIA.map((medium) => `<${medium}>`),
      "{{idx}}",
      ...(openAi?.modes ?? []),
    ],
  }),
});

function start(settings: Settings, context: StartContext): (entry: Entry | undefined, shape: Shape) => RowEncoder {
  const { stage, rules, template, overrides, openAi, types } = settings;
  let encoder: SampleEncoder | undefined;
  // Made at the first row, so that a model's template from which none can be derived fails as rows do.
  const newEncoder = (): SampleEncoder => {
    const slots = settings.derivesTemplate ? derivedTemplate(template, context) : template;
    return new SampleEncoder({ ...slots, ...overrides }, rules, context.tokenizer, new Date(context.nowInMs));
  };
  return (named, shape) => {
    // A lone conversation, as in a preview of typed turns, is of no dataset.
    const isLone = shape.trainerDataset === undefined;
    const given = named ?? (isLone ? undefined : settings.assumed);
    const type = given && types.find(([name]) => name === (given.name ?? null))?.[1];
    const sourceOf = (hasTurns: boolean) => ({ entry: given ?? entryFor(shape, hasTurns), type, openAi });
    const [ofStrings, ofTurns] = [sourceOf(false), sourceOf(true)];
    return ({ value, record }, options) => {
      const source = given || !hasTurns(value, shape) ? ofStrings : ofTurns;
      const { ranking } = source.entry;
      if (
        !named &&
        !isLone &&
        (stage ? ranking === (stage === "sft") : ranking && (rules.trainOnPrompt || rules.maskHistory))
      )
        crash(
          `The row is ${ranking ? "a" : "no"} pair, and the config is for ${stage ?? "sft"}.`,
          "Change the stage or the data.",
        );
      const sample = readSample(value, source);
      if (!("prompt" in sample)) return { sides: [], dropped: sample };
      checkMedia(sample, template);
      encoder ??= newEncoder();
      const sampleEncoder = encoder;
      const encode = (one: Sample): Encoded[] =>
        ranking ? sampleEncoder.pair(one, options) : [sampleEncoder.supervised(one, options)];
      const example = record && examplesOf(record)[0];
      const rowFolder = example && "mediaFolder" in example ? example.mediaFolder : undefined;
      const sides =
        sample.images.length > 0 && settings.images
          ? withImages(sample, { plugin: template.plugin, rules: settings.images, rowFolder }, context.plain, encode)
          : encode(sample);
      return { sides, notes: sample.notes, record: record ? undefined : recordOf(sample) };
    };
  };
}

function hasTurns(row: Json, { columns }: Shape): boolean {
  if (columns.messages) return true;
  const prompt = columns.prompt && valueAt(row, columns.prompt);
  return Array.isArray(prompt) && isObject(prompt[0]);
}

function checkMedia({ prompt, answers, numMedia }: Sample, { media }: SlotTemplate): void {
  for (const medium of MEDIA) {
    if (numMedia[medium] > 0 && !media.includes(medium))
      crash(
        `The row has ${medium}s, and the template takes none.`,
        `Choose the template of a model that takes ${medium}s.`,
      );
    if (media.length === 0) continue;
    const mark = `<${medium}>`;
    const marksIn = (turns: Turn[]): number =>
      turns.reduce((sum, { content }) => sum + String(content).split(mark).length - 1, 0);
    for (const answer of answers) {
      const numMarks = marksIn([...prompt, answer]);
      if (numMarks !== numMedia[medium])
        crash(
          `The row's ${medium}s number ${numMedia[medium]}, and its ${mark} marks ${numMarks}.`,
          "Give each one mark in the text.",
        );
    }
  }
  const held = MEDIA.find((medium) => medium !== "image" && numMedia[medium] > 0);
  if (held) refuse(`Tokenloom does not count the tokens that LLaMA-Factory gives this row's ${held}s.`);
}

/** For a row that only the trainer's tags make sense of. */
function recordOf({ system, prompt, answers }: Sample): DataRecord {
  const roles = { function: "assistant", observation: "tool", user: "user", assistant: "assistant", system: "system" };
  const [chosen, rejected] = answers.map((answer): Conversation => {
    const turns = [...prompt, answer].map(({ role, content }) => ({ role: roles[role], content }));
    const messages = system ? [{ role: "system", content: system }, ...turns] : turns;
    return { kind: "conversation", messages, ...(answers.length > 1 && { numPromptMessages: messages.length - 1 }) };
  });
  return rejected ? { kind: "preference", chosen, rejected } : chosen;
}
