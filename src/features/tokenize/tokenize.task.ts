import { createEncoder } from "../../core/encode/create";
import type { EncoderSpec } from "../../core/encode/spec";
import type { ChunkTask } from "../../worker/pool";
import { type EncodedRows, RowEncoder, type RowRules } from "./encode-rows";

export interface TokenizeSetup {
  model: EncoderSpec;
  rules: RowRules;
}

export const start: ChunkTask<TokenizeSetup, EncodedRows> = async ({ model, rules }) => {
  const encoder = new RowEncoder(await createEncoder(model), rules);
  return { chunk: (block) => encoder.encode(block) };
};
