import { setOption } from "../../contracts/errors";
import { parseJson } from "../../json/parse";
import type { JsonObject } from "../../json/value";
import type { MediaExample } from "../media/placement";
import type { Conversation } from "../records/record";
import { createTokenizer } from "../tokenizer/load";
import type { Tokenizer } from "../tokenizer/tokenizer";
import { ConversationEncoder } from "./conversation";
import type { Encoded, EncodeFailure, EncodeOptions, Encoder } from "./encoder";
import { framedAsByProcessor, isFramed } from "./expand";
import { compileUsed, failureOf } from "./failures";
import { ImageEncoder } from "./images";
import { encodeMended } from "./mends";
import type { EncoderSpec, ImageSettings } from "./spec";
import { encodeText, encodeTokenized } from "./untemplated";

export type { EncoderSpec } from "./spec";

const created = new WeakMap<EncoderSpec, Encoder>();

/** This thread's encoder for a spec. */
export async function createEncoder(spec: EncoderSpec): Promise<Encoder> {
  const encoder = created.get(spec) ?? (await newEncoder(spec));
  created.set(spec, encoder);
  return encoder;
}

async function newEncoder(spec: EncoderSpec): Promise<Encoder> {
  const plain = encoderWith(await createTokenizer(spec.tokenizer), spec);
  const { trainer } = spec;
  if (!trainer) return plain;
  const started = await (await import("../trainers/start")).startTrainer(spec, trainer, plain);
  return { ...plain, trainer: { ...started, served: () => createEncoder(trainer.served) } };
}

function noTemplate({ templates }: Pick<EncoderSpec, "templates">): EncodeFailure {
  const names = templates.map(({ name }) => name).join(", ");
  const [message, fix] = names
    ? [`The tokenizer has several chat templates (${names}) and no default.`, "Choose one."]
    : ["The tokenizer has no chat template, so a conversation cannot be turned into text.", "Give one."];
  return {
    problem: {
      code: "no-template",
      severity: "error",
      message,
      fix,
      action: setOption(names ? "templateName" : "template"),
    },
  };
}

/** For a tokenizer that is already loaded. */
export function encoderWith(
  tokenizer: Tokenizer,
  spec: Pick<EncoderSpec, "templates" | "variablesJson" | "trainOn" | "nowInMs" | "trainer" | keyof ImageSettings>,
  { usesOutlines = true } = {},
): Encoder {
  const variables = { ...tokenizer.config.specialTokens, ...(parseJson(spec.variablesJson) as JsonObject) };
  const images = new ImageEncoder(tokenizer, spec);
  const wrapsStrings = images.processor !== undefined;
  const [plain, withTools = plain] = compileUsed(spec.templates, spec.nowInMs).map(
    (used) =>
      used && {
        source: used.source,
        encoder: new ConversationEncoder(used.template, tokenizer, variables, spec.trainOn, usesOutlines, wrapsStrings),
      },
  );

  function using<Result>(
    conversation: Pick<Conversation, "tools">,
    action: (encoder: ConversationEncoder) => Result,
  ): Result | EncodeFailure {
    const chosen = conversation.tools || variables.tools ? withTools : plain;
    if (!chosen) return noTemplate(spec);
    try {
      return action(chosen.encoder);
    } catch (error) {
      return failureOf(error, chosen.source);
    }
  }

  function encodeWithoutImages(example: MediaExample, options: EncodeOptions): Encoded | EncodeFailure {
    if (example.kind !== "conversation") return encodeText(example, tokenizer, spec.trainOn, options);
    const encode = (conversation: Conversation): Encoded | EncodeFailure =>
      using(conversation, (encoder) => encoder.encode(conversation, options));
    const first = encode(example);
    const encoded = "problem" in first && options.mend ? encodeMended(example, first, encode) : first;
    if ("problem" in encoded || !images.processor || spec.trainer) return encoded;
    return framedAsByProcessor(encoded, tokenizer, spec.trainOn === "all" && !example.isPromptOnly);
  }

  return {
    tokenizer,
    hasTemplate: spec.templates.length > 0,
    images,
    encode(example, given = {}) {
      if (example.kind === "tokenized") return encodeTokenized(example, tokenizer);
      // Images and mends need the ids.
      if (given.defer && example.kind === "conversation" && !example.media && !images.processor) {
        const deferred = using(example, (encoder) => encoder.encode(example, given));
        if (!("problem" in deferred)) return deferred;
      }
      const options = given.defer ? { ...given, defer: false } : given;
      return images.encode(
        example,
        (placed, needsSpans) => encodeWithoutImages(placed, needsSpans ? { ...options, spans: true } : options),
        options.spans,
      );
    },
    render: (conversation, options) =>
      using(conversation, (encoder) => ({ text: encoder.render(conversation, options?.generationPrompt) })),
    outline(turns) {
      const found = using({}, (encoder) => {
        const outline = usesOutlines ? encoder.outline(turns, false) : undefined;
        if (outline && images.processor && isFramed(outline.texts[0], tokenizer)) return undefined;
        return outline && { ...outline, maskSource: encoder.maskSource };
      });
      return found && "problem" in found ? undefined : found;
    },
    leaks(conversation) {
      const leaks = using(conversation, (encoder) => encoder.leaks(conversation));
      return "problem" in leaks ? [] : leaks;
    },
    endOfTurn() {
      const token = using({}, (encoder) => encoder.endOfTurn());
      return token && "problem" in token ? undefined : token;
    },
  };
}
