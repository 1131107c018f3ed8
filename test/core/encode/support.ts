import { encoderWith } from "../../../src/core/encode/create";
import { trainedRanges } from "../../../src/core/encode/cut";

export function encoderOf(tokenizer, source, { variables = {}, trainOn = "assistant" } = {}) {
  const templates = source === undefined ? [] : [{ name: "default", source, file: "chat.jinja", isWholeFile: true }];
  return encoderWith(tokenizer, { templates, variablesJson: JSON.stringify(variables), trainOn, nowInMs: Date.now() });
}

/** The text of each run of trained tokens. */
export const trainedTexts = (tokenizer, { ids, mask }) =>
  trainedRanges(mask).map(({ start, end }) => tokenizer.decode(ids.slice(start, end)));
