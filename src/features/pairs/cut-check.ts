import type { Form } from "../../core/comparisons/pair";
import type { EncoderSpec } from "../../core/encode/spec";
import { type CutCheck, createCutCheck } from "./truncation";

export interface CutSetup {
  model: EncoderSpec;
  /** The output's form, which decides whether the trainer applies a chat template. */
  form: Form;
  maxLength: number;
}

/** Most builds measure nothing, so the tokenizer's and templates' code loads only here. */
export async function startCutCheck({ model, form, maxLength }: CutSetup): Promise<CutCheck> {
  const { createEncoder } = await import("../../core/encode/create");
  return createCutCheck(await createEncoder(model), form, maxLength);
}
