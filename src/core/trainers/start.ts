// Makes one thread's trainer from its spec.
import { trainerLabel } from "../../contracts/trainer-names";
import { parseJson } from "../../json/parse";
import { entriesOf, isObject, type Json, type JsonObject, kindOf, objectOf } from "../../json/value";
import { ContentAudit } from "../encode/audit";
import type { Encoded, EncodeOptions, Encoder, Trainer, TrainerOutcome } from "../encode/encoder";
import { compileUsed, failureOf } from "../encode/failures";
import type { EncoderSpec, TemplateSource, TrainerSpec } from "../encode/spec";
import { columnAt, nestedColumn, valueAt } from "../records/column";
import { type DataRecord, examplesOf } from "../records/record";
import { detectShape, type Shape } from "../records/shape";
import { renderChat } from "../templates/chat";
import { withStandIns } from "../templates/outline";
import { StandInWatcher } from "../templates/stand-ins";
import type { Template } from "../templates/template";
import { crash, RowFailure } from "./failure";
import { outlineOfOutcome } from "./outline";
import type { ChatTemplate, RowEncoder, StartContext } from "./profile";
import { loadProfile } from "./profiles";

/** Columns that say where a row is from. No trainer reads them unless its config names them. */
const LABEL_COLUMN = /^(id|idx|uuid|source|dataset|category|lang|language|mix_source)$/;

/** While an outline is made, every template renders under one watcher. */
interface Watching {
  watcher: StandInWatcher;
  isOn: boolean;
}

export async function startTrainer(
  spec: EncoderSpec,
  trainer: TrainerSpec,
  plain: Encoder,
): Promise<Omit<Trainer, "served">> {
  const { tokenizer } = plain;
  const variables = { ...tokenizer.config.specialTokens, ...(parseJson(spec.variablesJson) as JsonObject) };
  const label = trainerLabel(trainer.info);
  const compiled = new Map<TemplateSource[], ChatTemplate>();
  const profile = await loadProfile(trainer.info.name);
  const watching: Watching = { watcher: new StandInWatcher(), isOn: false };
  const context: StartContext = {
    tokenizer,
    plain,
    nowInMs: spec.nowInMs,
    chatTemplate(templates = spec.templates) {
      const template = compiled.get(templates) ?? chatTemplateOf(templates, variables, spec.nowInMs, watching);
      compiled.set(templates, template);
      return template;
    },
  };
  const encoderOf = profile.start(trainer.settings, context);

  function outcomeOf(
    encode: RowEncoder,
    value: Json,
    record: DataRecord | undefined,
    options: EncodeOptions,
  ): TrainerOutcome {
    try {
      if (!isObject(value)) crash(`The row is ${kindOf(value)}.`, "Make each row an object with named columns.");
      const outcome = encode({ value, record }, options);
      return "problem" in outcome ? outcome : { ...outcome, record: fitting(outcome.record ?? record, outcome.sides) };
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      const { problem } = error.failure;
      if (problem.code !== "trainer-crash") return error.failure;
      return {
        ...error.failure,
        problem: { ...problem, message: `${label} will stop at this row. ${problem.message}` },
      };
    }
  }

  const encoders = new WeakMap<Shape, RowEncoder>();
  const renames = Object.entries(trainer.renames ?? {});
  let ofConversations: RowEncoder | undefined;
  const encodeConversation: Trainer["encodeConversation"] = (conversation, options = {}) => {
    const { messages, tools } = conversation;
    const value = tools ? { messages, tools } : { messages };
    ofConversations ??= encoderOf(undefined, detectShape([{ messages: [{ role: "user", content: "" }] }]));
    return outcomeOf(ofConversations, value, conversation, options);
  };
  const audit = new ContentAudit((conversation) => {
    const outcome = encodeConversation(conversation);
    return "problem" in outcome ? "" : (outcome.sides[0]?.text ?? "");
  });
  const settingsText = JSON.stringify([trainer.settings, trainer.datasets]);
  const started: Omit<Trainer, "served"> = {
    info: trainer.info,
    plan: trainer.plan,
    ignoresColumn: (name) => LABEL_COLUMN.test(name) && !settingsText.includes(`:"${name}"`),
    outline(turns, shape) {
      const conversation = withStandIns(turns);
      const value = { [shape.columns.messages?.path ?? ""]: conversation.messages };
      let outcome: TrainerOutcome | undefined;
      const ofTemplate = watching.watcher.needlesOf(() => {
        watching.isOn = true;
        try {
          outcome = started.encodeRow({ value, record: conversation, shape }, { spans: true });
        } finally {
          watching.isOn = false;
        }
      });
      if (!ofTemplate || !outcome || "problem" in outcome || renames.length > 0) return undefined;
      const plainRows = profile.plainRows(trainer.settings, context, conversation.messages);
      if (!plainRows) return undefined;
      const { needles, minLength = 0 } = plainRows;
      const outline = outlineOfOutcome(outcome, conversation, [...ofTemplate, ...needles], tokenizer);
      return (
        outline && {
          ...outline,
          maskSource: "trainer",
          lengths: { min: minLength, max: (trainer.plan.maxLength ?? Infinity) - 1 },
        }
      );
    },
    encodeRow({ value, record, shape }, options = {}) {
      const encode = encoders.get(shape) ?? encoderOf(trainer.datasets[shape.trainerDataset ?? 0]?.settings, shape);
      encoders.set(shape, encode);
      const outcome = outcomeOf(encode, renames.length > 0 ? renamed(value, renames) : value, record, options);
      if ("problem" in outcome || !outcome.record) return outcome;
      const examples = examplesOf(outcome.record);
      for (const [index, side] of outcome.sides.entries()) {
        const example = examples[index];
        // A profile that knows better gives `lost` itself.
        const lost = side.lost ?? (example.kind === "conversation" ? audit.lostContent(example, side.text) : []);
        side.lost = lost.length > 0 ? lost : undefined;
      }
      return outcome;
    },
    encodeConversation,
  };
  return started;
}

/** A record with one example for each side. Where no reading has that, the trainer's own text stands in. */
function fitting(record: DataRecord | undefined, sides: Encoded[]): DataRecord {
  if (record && (sides.length === 0 || examplesOf(record).length === sides.length)) return record;
  if (sides.length < 2) return { kind: "text", text: sides[0]?.text ?? "" };
  const [chosen, rejected] = sides.map(({ text }) => ({ kind: "completion", prompt: "", completion: text }) as const);
  return { kind: "preference", chosen, rejected };
}

/** `--map` gives the trainer a row whose columns have the fields' names. */
function renamed(row: Json, renames: [field: string, column: string][]): Json {
  if (!isObject(row)) return row;
  const others = entriesOf(row).filter(([key]) => !renames.some(([, column]) => column === key));
  const given = renames.flatMap(([name, column]): [string, Json][] => {
    const value = valueAt(row, columnAt(column)) ?? valueAt(row, nestedColumn(column));
    return value === undefined ? [] : [[name, value]];
  });
  return objectOf([...others, ...given]);
}

function chatTemplateOf(
  templates: TemplateSource[],
  shared: JsonObject,
  nowInMs: number,
  watching: Watching,
): ChatTemplate {
  const [plain, withTools = plain] = compileUsed(templates, nowInMs).map(
    (used) => used && { ...used, watched: undefined as Template | undefined },
  );
  return {
    render(conversation, options = {}) {
      const chosen = conversation.tools ? withTools : plain;
      if (!chosen) crash("The tokenizer has no chat template.", "Give one, or use the instruct model.");
      const variables = options.variables ? { ...shared, ...options.variables } : shared;
      if (watching.isOn) chosen.watched ??= chosen.template.watchedBy(watching.watcher);
      try {
        return renderChat(
          (watching.isOn && chosen.watched) || chosen.template,
          { kind: "conversation", ...conversation },
          { ...options, variables },
        );
      } catch (error) {
        throw new RowFailure(failureOf(error, chosen.source));
      }
    },
  };
}
