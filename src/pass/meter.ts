// What measures rows: a tokenizer alone, or an encoder. Template code is loaded only for the second.
import type { ModelOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import { createTokenizer, type TokenizerSpec } from "../core/tokenizer/load";
import type { resolveModel } from "../model/model";
import { resolveTokenizer } from "../model/tokenizer-source";
import type { JobContext } from "../worker/context";
import type { Meter } from "./row-lengths";

export interface MeterSpec {
  tokenizer: TokenizerSpec;
  encoder?: Awaited<ReturnType<typeof resolveModel>>;
  warnings: Problem[];
  fingerprint: string;
}

export async function resolveMeter(
  options: ModelOptions,
  contentsOnly: boolean,
  context: JobContext,
): Promise<MeterSpec> {
  if (contentsOnly) {
    const tokenizer = await resolveTokenizer(options.tokenizer, context);
    return { tokenizer, warnings: tokenizer.warnings, fingerprint: tokenizer.fingerprint };
  }
  const encoder = await (await import("../model/model")).resolveModel(options, context);
  return { tokenizer: encoder.tokenizer, encoder, warnings: encoder.warnings, fingerprint: encoder.fingerprint };
}

export async function createMeter(spec: MeterSpec): Promise<Meter> {
  if (!spec.encoder) return { tokenizer: await createTokenizer(spec.tokenizer) };
  const encoder = await (await import("../core/encode/create")).createEncoder(spec.encoder);
  return { tokenizer: encoder.tokenizer, encoder };
}
