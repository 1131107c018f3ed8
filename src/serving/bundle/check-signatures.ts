// What the runtimes expect of a language model's signatures.

import type { ModelFacts, Signature } from "../../contracts/bundle";
import { setOption } from "../../contracts/errors";
import { formatNumber } from "../../contracts/wording";
import { type Findings, quote } from "../findings";

const INPUTS = {
  tokens: ["tokens", "token_ids", "embeddings"],
  positions: ["input_pos", "positions"],
  mask: ["mask", "attn_mask"],
};
const CACHE = /^(kv_cache_[kv]|[kv]_cache)_\d+$/;

const decodeOf = (signatures: Signature[]): Signature | undefined => signatures.find(({ key }) => key === "decode");
const prefillsOf = (signatures: Signature[]): Signature[] => signatures.filter(({ key }) => key.startsWith("prefill"));

function shapeOf(ports: Signature["inputs"] | undefined, names: string[]): number[] | undefined {
  return ports?.find(({ name }) => names.includes(name))?.shape;
}

function cacheAxes(signatures: Signature[]): number[] {
  return decodeOf(signatures)?.inputs.flatMap(({ name, shape }) => (CACHE.test(name) ? shape : [])) ?? [];
}

/** The converter marks a length that the runtime may choose with a prime above 10. */
function isPlaceholder(length: number): boolean {
  for (let divisor = 2; divisor * divisor <= length; divisor++) if (length % divisor === 0) return false;
  return length > 10;
}

export function describeModel(signatures: Signature[]): ModelFacts {
  const decode = decodeOf(signatures);
  const logits = shapeOf(decode?.outputs, ["logits"]);
  const prefillLengths = prefillsOf(signatures).flatMap(
    ({ inputs }) => shapeOf(inputs, INPUTS.positions)?.at(-1) ?? [],
  );
  const mask = shapeOf(decode?.inputs, INPUTS.mask)?.at(-1);
  // The order of a cache's axes varies, but the sequence's axis is at least as long as the longest prefill.
  const longest = Math.max(2, ...prefillLengths);
  const axes = [...new Set(cacheAxes(signatures).filter((length) => length >= longest))];
  const length = mask ?? (axes.length === 1 ? axes[0] : undefined);
  const isSetAtLoad = length !== undefined && (length <= 0 || isPlaceholder(length));
  return {
    num_logits: logits?.length === 3 && logits[2] > 0 ? logits[2] : null,
    prefill_lengths: prefillLengths,
    context_length: isSetAtLoad ? null : (length ?? null),
    context_source: isSetAtLoad
      ? "set-at-load"
      : length === undefined
        ? "unknown"
        : mask === undefined
          ? "cache"
          : "mask",
  };
}

export function checkSignatures(signatures: Signature[], hasEmbedder: boolean, findings: Findings): void {
  const decode = decodeOf(signatures);
  const missing = [...(decode ? [] : ["decode"]), ...(prefillsOf(signatures).length > 0 ? [] : ["prefill"])];
  if (missing.length > 0) {
    const present = signatures.slice(0, 8).map(({ key }) => quote(key));
    const message = `The model has no ${missing.join(" or ")} signature. It has ${present.join(", ") || "none"}.`;
    findings.error("signature-missing", message, "Convert the language model with its decode and prefill signatures.");
  }
  if (!decode) return;

  const logits = shapeOf(decode.outputs, ["logits"]);
  if (logits && logits.length !== 3) {
    const message = `The logits of decode have the shape [${logits}], and the runtime takes only [batch, 1, vocabulary].`;
    findings.error("logits-rank", message, "Convert the model again.");
  }
  const absent = [
    ...[INPUTS.tokens, INPUTS.positions].filter((names) => !shapeOf(decode.inputs, names)).map(([name]) => name),
    ...(logits ? [] : ["logits"]),
  ];
  if (absent.length > 0) {
    const message = `The decode signature has no tensor named ${absent.join(" or ")}, so a runtime may not find its way.`;
    findings.warn("unknown-tensor-names", message, "Check that the runtime that you ship knows this model's names.");
  }
  if (shapeOf(decode.inputs, ["embeddings"]) && !hasEmbedder) {
    const message = "The model takes embeddings in place of tokens, and the bundle has no embedder.";
    findings.error("embedder-missing", message, "Add the embedder.", setOption("tfliteEmbedder"));
  }
}

/** For a .litertlm, which says how many tokens a session may hold. */
export function checkMaxTokens(signatures: Signature[], maxNumTokens: number | undefined, findings: Findings): void {
  const { context_length, context_source } = describeModel(signatures);
  if (context_source === "set-at-load") return;
  const axes = cacheAxes(signatures);
  const limit = context_length ?? (axes.length > 0 && Math.min(...axes) > 0 ? Math.max(...axes) : undefined);
  if (maxNumTokens === undefined && (context_length ?? 0) < 4096) {
    const message = "The bundle names no maximum number of tokens, so the runtime assumes 4,096 or more.";
    findings.warn(
      "max-tokens-unset",
      message,
      `Set it to ${context_length ?? "the length of the cache"}.`,
      setOption("maxNumTokens", context_length ?? undefined),
    );
  } else if (maxNumTokens !== undefined && limit !== undefined && maxNumTokens > limit) {
    const message = `The bundle allows ${formatNumber(maxNumTokens)} tokens, but the model's cache holds at most ${formatNumber(limit)}.`;
    findings.warn("max-tokens-over-cache", message, `Allow ${limit} or fewer.`, setOption("maxNumTokens", limit));
  }
}
