// From the user's parts, an earlier bundle and what training proposes to the entries of a new bundle.

import type { BundleFormat } from "../../contracts/bundle";
import type { Folders } from "../../core/tokenizer/load";
import { parseTokenizerJson } from "../../core/tokenizer/tokenizer-json";
import { describeModel } from "../../serving/bundle/check-signatures";
import { spellingOf } from "../../serving/bundle/check-tokens";
import { type Container, type Entry, METADATA, MODEL, MODEL_ENTRIES, TOKENIZER } from "../../serving/bundle/container";
import { embeddedRender } from "../../serving/bundle/device-prompt";
import { loadDeviceTokenizer } from "../../serving/bundle/device-tokenizer";
import { identify } from "../../serving/bundle/identify";
import {
  compressTokenizer,
  describeAttributes,
  inflateTokenizer,
  MAX_TOKENIZER_SIZE,
} from "../../serving/bundle/litertlm";
import { hasAffixes, type Metadata, NO_FIELD_FOR, type Settings, writeMetadata } from "../../serving/bundle/metadata";
import { metadataOf, tokenizerOf } from "../../serving/bundle/open";
import { Region } from "../../serving/bundle/region";
import { readTflite } from "../../serving/bundle/tflite";
import { propose, type Training, trainingWith } from "../../serving/bundle/training";
import { Findings } from "../../serving/findings";
import { toSentencePiece } from "./to-sentencepiece";

export interface Parts {
  format: BundleFormat;
  /** Names the new bundle in problems. */
  path: string;
  /** By the name of their entry. */
  models: Map<string, Region>;
  tokenizer?: Region;
  /** Only what the user set. */
  settings: Settings;
  from?: Container;
  /** Fills in what neither the user nor `from` sets. */
  training?: Training;
}

const TASK_ORDER = [MODEL, TOKENIZER, METADATA, ...Object.values(MODEL_ENTRIES).slice(1)];

const WORDS: Partial<Record<keyof Settings, string>> = {
  maxNumTokens: "the maximum number of tokens",
  jinjaTemplate: "a Jinja template",
  bytesToUnicode: "the bytes-to-unicode mapping",
  systemPrompt: "a system prompt",
};

function tokenizerEntry({ tokenizer, from, format }: Parts, bytesToUnicode: boolean): Entry | undefined {
  const old = from && tokenizerOf(from.entries);
  if (!tokenizer && (old?.kind !== "tokenizer-json" || format === "litertlm")) return old;
  const source = tokenizer ?? old?.data;
  if (!source) return undefined;
  if (tokenizer && identify(tokenizer) !== "json") return { name: TOKENIZER, kind: "sentencepiece", data: tokenizer };
  const json = tokenizer ? tokenizer.whole("a tokenizer", MAX_TOKENIZER_SIZE) : inflateTokenizer(source);
  if (format === "litertlm") {
    return { name: TOKENIZER, kind: "tokenizer-json", data: Region.of(compressTokenizer(json), source.at) };
  }
  const converted = toSentencePiece(parseTokenizerJson(json, source.at.file), bytesToUnicode, source.at.file);
  return { name: TOKENIZER, kind: "sentencepiece", data: Region.of(converted, source.at) };
}

function withProposals(settings: Settings, training: Training, format: BundleFormat): Settings {
  const proposal = propose(training, format);
  const filled = { ...settings };
  filled.startToken ??= proposal.startToken ?? (format === "task" ? proposal.fallbackStartToken : undefined);
  if (!filled.stopTokens?.length) filled.stopTokens = proposal.stopTokens;
  if (hasAffixes(settings) || settings.jinjaTemplate) return filled;
  // A .task may not have both a system prompt and system affixes.
  const { promptPrefixSystem, promptSuffixSystem, ...others } = proposal.affixes;
  return settings.systemPrompt && format === "task" ? { ...others, ...filled } : { ...proposal.affixes, ...filled };
}

/** A .task has neither a template nor stop tokens given as ids, but both can be said in its terms. */
async function inTermsOfTask(settings: Settings, tokenizer: Entry | undefined, folders: Folders): Promise<Settings> {
  const { startToken, stopTokens = [], jinjaTemplate } = settings;
  const needsAffixes = jinjaTemplate && !hasAffixes(settings);
  if (!tokenizer || !(needsAffixes || [startToken, ...stopTokens].some(Array.isArray))) return settings;
  const device = await loadDeviceTokenizer(tokenizer, false, folders);
  return {
    ...(needsAffixes && propose(trainingWith(device.plain, embeddedRender(jinjaTemplate)), "task").affixes),
    ...settings,
    startToken: startToken && spellingOf(startToken, device),
    stopTokens: stopTokens.map((token) => spellingOf(token, device)),
  };
}

function defined(settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

async function contextLengthOf(model: Entry | undefined): Promise<number | undefined> {
  // The checks report a model that cannot be read.
  const signatures = model && (await new Findings(model.data.at).attempt(() => readTflite(model.data)));
  return (signatures && describeModel(signatures).context_length) ?? undefined;
}

/** What the other format has no place for, in words. */
function lossesOf(from: Container, old: Metadata | undefined, kept: Entry[]): string[] {
  const attributes = [from.header?.attributes, ...from.entries.map(({ section }) => section?.attributes)]
    .flatMap((list) => Object.keys(describeAttributes(list)))
    .filter((key) => key !== "model_type");
  return [
    ...from.entries.filter((entry) => !kept.includes(entry)).map(({ name }) => `the entry ${name}`),
    ...(old?.otherFields ?? []).map((name) => `the metadata's ${name}`),
    ...[...new Set(attributes)].map((key) => `the attribute ${key}`),
  ];
}

export async function assemble(parts: Parts, folders: Folders, findings: Findings): Promise<Container> {
  const { format, from, training } = parts;
  const converts = from !== undefined && from.format !== format;
  const old = from && (await findings.attempt(() => metadataOf(from), "warning"));
  const carried = (from?.entries ?? []).filter(
    ({ name, kind }) => !converts || TASK_ORDER.includes(name) || (kind === "model" && name.startsWith("TF_LITE_")),
  );

  const entries = [...carried];
  const put = (entry: Entry): void => {
    const index = entries.findIndex(({ name }) => name === entry.name);
    const section = entries[index]?.kind === entry.kind ? entries[index].section : undefined;
    if (index < 0) entries.push(entry);
    else entries[index] = { ...entry, section };
  };
  let settings = { ...defined(old?.settings ?? {}), ...defined(parts.settings) };
  const tokenizer = tokenizerEntry(parts, settings.bytesToUnicode ?? false);
  if (tokenizer) put(tokenizer);
  for (const [name, data] of parts.models) put({ name, kind: "model", data });

  if (converts && format === "task") settings = await inTermsOfTask(settings, tokenizer, folders);
  const lost = NO_FIELD_FOR[format].filter((name) => settings[name]);
  settings = defined({ ...settings, ...Object.fromEntries(lost.map((name) => [name, undefined])) });
  if (training) settings = withProposals(settings, training, format);
  if (format === "litertlm" && old?.format !== format) {
    settings.maxNumTokens ??= await contextLengthOf(entries.find(({ name }) => name === MODEL));
  }
  const metadata = Region.of(writeMetadata(settings, format, old), { file: parts.path, path: METADATA });
  put({ name: METADATA, kind: "metadata", data: metadata });

  const losses = [
    ...lost.map((name) => WORDS[name] ?? "role tokens"),
    ...(converts ? lossesOf(from, old, carried) : []),
  ];
  if (losses.length > 0) {
    findings.warn("left-out", `A .${format} cannot hold ${[...new Set(losses)].join(", ")}, so that is left out.`);
  }
  if (from && !converts) return { format, entries, header: from.header, problems: [] };
  const order = format === "task" ? TASK_ORDER : [METADATA, TOKENIZER, ...Object.values(MODEL_ENTRIES)];
  const rank = ({ name }: Entry): number => (order.includes(name) ? order.indexOf(name) : order.length);
  return { format, entries: entries.sort((a, b) => rank(a) - rank(b)), problems: [] };
}
