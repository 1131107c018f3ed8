import { InputError, setOption } from "../../contracts/errors";
import { answerIn, type Form, haveSameIds, type Pair, promptIn, type Side } from "../../core/comparisons/pair";
import type { Encoder } from "../../core/encode/encoder";
import type { Example, Message } from "../../core/records/record";
import { isObject, type JsonObject } from "../../json/value";
import { Cut } from "./table";

export type CutCheck = (pair: Pair) => (typeof Cut)[keyof typeof Cut];

function exampleOf(form: Form, { prompt, context }: Pair, answer: Side): Example {
  const [start, end] = [promptIn(form, prompt), answerIn(form, answer)];
  if (typeof start === "string") return { kind: "completion", prompt: start, completion: end as string };
  return {
    kind: "conversation",
    messages: [...start, ...(end as Message[])],
    numPromptMessages: start.length,
    tools: context?.tools as JsonObject[] | undefined,
    documents: context?.documents as JsonObject[] | undefined,
    variables: isObject(context?.chat_template_kwargs) ? context.chat_template_kwargs : undefined,
  };
}

/** Cuts as DPO does, keeping the start of prompt and answer, in the form that the pair is written in. */
export function createCutCheck(encoder: Encoder, form: Form, maxLength: number): CutCheck {
  const encode = (pair: Pair, answer: Side): Uint32Array => {
    const encoded = encoder.encode(exampleOf(form, pair, answer));
    if ("ids" in encoded) return encoded.ids;
    throw new InputError({
      code: encoded.problem.code,
      message: `A pair cannot be measured against the maximum length. ${encoded.problem.message}`,
      fix: "Use another template or no maximum length, or write the standard form.",
      action: setOption("form", "standard"),
    });
  };
  return (pair) => {
    const [chosen, rejected] = [encode(pair, pair.chosen), encode(pair, pair.rejected)];
    if (chosen.length <= maxLength && rejected.length <= maxLength) return Cut.none;
    return haveSameIds(chosen.subarray(0, maxLength), rejected.subarray(0, maxLength)) ? Cut.identical : Cut.cut;
  };
}
