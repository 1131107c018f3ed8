// Encodes the rows that get no template.
import { type Completion, IGNORED_LABEL, type PlainText, type Tokenized } from "../records/record";
import { applyFrame } from "../tokenizer/frame";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";
import type { Encoded, EncodeOptions, TrainOn } from "./encoder";
import { tokensOf } from "./mask";

export function encodeTokenized({ inputIds, labels }: Tokenized, tokenizer: Tokenizer): Encoded {
  const mask = Uint8Array.from(inputIds, (_, index) => Number(labels?.[index] !== IGNORED_LABEL));
  const ids = Uint32Array.from(inputIds);
  const encoded: Encoded = { text: tokenizer.decode(inputIds), ids, mask, maskSource: "row", mends: [] };
  if (labels?.some((label, index) => mask[index] === 1 && label !== ids[index]))
    encoded.labels = Int32Array.from(labels);
  return encoded;
}

/** As TRL does: eos is added unless it is there, and the post-processor adds its own tokens, such as BOS. */
export function encodeText(
  example: Completion | PlainText,
  tokenizer: Tokenizer,
  trainOn: TrainOn,
  options: EncodeOptions,
): Encoded {
  const frame = tokenizer.frames.single;
  const numBefore = frame.findIndex((part) => "sequence" in part);
  const eos = tokenizer.config.specialTokens.eos_token ?? "";
  const frameEnds = frame.slice(numBefore).some((part) => "id" in part && part.id === tokenizer.tokenToId(eos));
  const isPrompt = example.kind === "completion" && options.generationPrompt;
  const body = example.kind === "text" ? example.text : example.prompt + example.completion;
  const text = isPrompt || frameEnds || body.endsWith(eos) ? body : body + eos;
  const promptLength = example.kind === "completion" && trainOn !== "all" ? example.prompt.length : undefined;
  const bare =
    options.spans || promptLength ? tokenizer.encodeWithSpans(text) : { ids: tokenizer.encode(text), spans: undefined };
  const ids = frame.length === 1 ? bare.ids : applyFrame(frame, bare.ids).ids;
  const encoded: Encoded = { text, ids, maskSource: "unknown", mends: [] };
  if (options.spans && bare.spans) encoded.spans = framedSpans(bare.spans, numBefore, ids.length, text.length);
  let firstTrained = promptLength === undefined ? 0 : numBefore;
  if (promptLength) {
    if (!bare.spans) return encoded;
    firstTrained += tokensOf([{ start: promptLength, end: text.length }], bare.spans)[0]?.start ?? bare.ids.length;
  }
  return { ...encoded, mask: new Uint8Array(ids.length).fill(1, firstTrained), maskSource: "row" };
}

export function framedSpans(spans: Spans, numBefore: number, length: number, textLength: number): Spans {
  const framed = (offsets: Uint32Array): Uint32Array => {
    const all = new Uint32Array(length).fill(textLength, numBefore);
    all.set(offsets, numBefore);
    return all;
  };
  return { starts: framed(spans.starts), ends: framed(spans.ends) };
}
