// The words for a bundle that the terminal and the editor share, and the messages of its view. No zod here.
import type { BundleReport, ModelFacts, Signature } from "./bundle";
import { formatCount, formatNumber } from "./wording";

export const VIEW_TYPE = "tokenloom.bundle";

export type BundleAction = "extract" | "rebuild" | "convert" | "compare" | "build" | "openAsText";

export interface BundleRequests extends Record<BundleAction, () => void> {
  /** `training` names the tokenizer that the bundle is compared with. */
  inspect(): { report: BundleReport; training?: string };
}

/** The file is there to be read, or to be read again. */
export interface BundleEvent {
  name: string;
}

export const FORMAT_LABELS: Record<BundleReport["format"], string> = {
  task: "MediaPipe .task",
  litertlm: "LiteRT-LM .litertlm",
  tflite: "Bare TFLite model",
  unknown: "Not a bundle",
};

export const KIND_LABELS: Record<BundleReport["entries"][number]["kind"], string> = {
  model: "TFLite model",
  sentencepiece: "SentencePiece",
  "tokenizer-json": "tokenizer.json",
  metadata: "Metadata",
  other: "Other",
};

/** The metadata's keys in words, in the order in which a prompt uses them. */
export const METADATA_LABELS: Record<keyof BundleReport["metadata"], string> = {
  system_prompt: "System prompt",
  prompt_prefix_system: "System prefix",
  prompt_suffix_system: "System suffix",
  prompt_prefix_user: "User prefix",
  prompt_suffix_user: "User suffix",
  prompt_prefix_model: "Model prefix",
  prompt_suffix_model: "Model suffix",
  user_role_token: "User role token",
  system_role_token: "System role token",
  model_role_token: "Model role token",
  end_role_token: "End role token",
  bytes_to_unicode: "Bytes-to-unicode mapping",
  max_num_tokens: "Maximum tokens",
  jinja_template: "Embedded template",
};

/** A report's start and stop tokens and its other settings, but for the template, as labels and values. */
export function describeMetadata(report: BundleReport): [label: string, value: string][] {
  const { start_token, stop_tokens, metadata, other_fields } = report;
  if (!report.entries.some(({ kind }) => kind === "metadata")) return [];
  const token = (text: string, ids: number[] = []): string =>
    JSON.stringify(text) + (ids.length > 0 ? ` (${ids.length > 1 ? "ids" : "id"} ${ids.join(", ")})` : "");
  const rows: [string, string][] = [
    ["Start token", start_token === null ? "none" : token(start_token, report.start_token_ids)],
    ["Stop tokens", stop_tokens.map((text, i) => token(text, report.stop_token_ids[i])).join(", ") || "none"],
  ];
  for (const [key, label] of Object.entries(METADATA_LABELS)) {
    const value = metadata[key as keyof typeof metadata];
    if (value !== undefined && key !== "jinja_template")
      rows.push([label, value === true ? "on" : JSON.stringify(value)]);
  }
  return other_fields.length > 0 ? [...rows, ["Other fields", other_fields.join(", ")]] : rows;
}

export function describeContext({ context_length, context_source }: ModelFacts): string {
  if (context_length === null) return context_source === "set-at-load" ? "set at load" : "unknown";
  return `${context_source === "cache" ? "probably " : ""}${formatNumber(context_length)}`;
}

/** `tokens i32 [1, 1]`. Tensors that differ only in a layer's number are one line: `k_cache_* (26) f32 [1, 32]`. */
export function describePorts(ports: Signature["inputs"]): string[] {
  const groups = new Map<string, Signature["inputs"]>();
  for (const port of ports) {
    const key = `${port.name.replace(/\d+/g, "*")} ${port.type} ${port.shape}`;
    groups.get(key)?.push(port) ?? groups.set(key, [port]);
  }
  return [...groups.values()].map(([{ name, type, shape }, ...others]) => {
    const label = others.length > 0 ? `${name.replace(/\d+/g, "*")} (${others.length + 1})` : name;
    return `${label} ${type} [${shape.join(", ")}]`;
  });
}

/** `2 errors and 1 warning`, or nothing. */
export function countProblems({ problems }: BundleReport): string {
  const counts = ["error", "warning"].map(
    (noun) => [problems.filter(({ severity }) => severity === noun).length, noun] as const,
  );
  return counts.flatMap(([count, noun]) => (count > 0 ? formatCount(count, noun) : [])).join(" and ");
}
