// All checks of a bundle: the same before it is written as when it is inspected.

import type { BundleReport, Signature } from "../../contracts/bundle";
import { setOption } from "../../contracts/errors";
import type { Folders } from "../../core/tokenizer/load";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { type Findings, quote } from "../findings";
import { checkAgreement, measureAgreement } from "./agreement";
import { checkMaxTokens, checkSignatures, describeModel } from "./check-signatures";
import { checkAffixes, checkEmbeddedTemplate } from "./check-template";
import { checkToken, checkVocabulary, idsOf, MAX_STOP_TOKENS, spellingOf } from "./check-tokens";
import { type Container, EMBEDDER, type Entry, METADATA, MODEL, TOKENIZER } from "./container";
import { checkPrompts, comparePrompts, deviceIdsOf, deviceText, startIdsOf } from "./device-prompt";
import { type DeviceTokenizer, loadDeviceTokenizer } from "./device-tokenizer";
import { describeAttributes } from "./litertlm";
import type { Metadata, Settings } from "./metadata";
import { metadataOf, tokenizerOf } from "./open";
import { readTflite } from "./tflite";
import { endOfTurn, type Training } from "./training";

/** What a bundle is compared with. */
export interface Reference {
  training?: Training;
  /** Absent where the bundle holds training's own file. */
  tokenizer?: Tokenizer;
  prompt: string;
  /** The user's own text. */
  texts?: string[];
}

export type Examination = Omit<BundleReport, "path" | "size" | "problems">;

export const nothingFound: Examination = {
  format: "unknown",
  entries: [],
  model: null,
  tokenizer: null,
  start_token: null,
  stop_tokens: [],
  start_token_ids: [],
  stop_token_ids: [],
  metadata: {},
  other_fields: [],
  tokenizer_agreement: null,
  prompt_comparison: null,
};

const REQUIRED = { [MODEL]: "language model", [TOKENIZER]: "tokenizer", [METADATA]: "metadata" };

function checkEntries(entries: Entry[], findings: Findings): void {
  const names = entries.map(({ name }) => name);
  // Google's bundles for a GPU or an NPU may hold their decoder under this name alone.
  if (names.includes("TF_LITE_ARTISAN_TEXT_DECODER") && !names.includes(MODEL)) names.push(MODEL);
  for (const [name, noun] of Object.entries(REQUIRED)) {
    const count = names.filter((each) => each === name).length;
    if (count === 0)
      findings.error("entry-missing", `The bundle has no ${noun} (${name}), so it cannot generate text.`);
    if (count > 1) findings.warn("entry-repeated", `The bundle has ${count} entries named ${name}.`, "Rebuild it.");
  }
}

function describeSettings({ startToken, stopTokens, ...settings }: Settings): BundleReport["metadata"] {
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) => (value ? [[snakeCase(name), value]] : [])),
  );
}

function checkPresence({ format, settings, otherFields }: Metadata, findings: Findings): void {
  const count = settings.stopTokens?.length ?? 0;
  if (count === 0 && !otherFields.includes("stop_token_ids")) {
    findings.error(
      "no-stop-token",
      "The bundle has no stop token, and the runtime needs one.",
      "Name one.",
      setOption("stopTokens"),
    );
  }
  if (count > MAX_STOP_TOKENS) {
    findings.warn("too-many-stop-tokens", `Only the first ${MAX_STOP_TOKENS} of ${count} stop tokens are checked.`);
  }
  if (format === "task" && !settings.startToken) {
    const message = "The bundle has no start token, and MediaPipe starts every session with one.";
    findings.warn(
      "no-start-token",
      message,
      "Build a .litertlm, which needs none, or name one.",
      setOption("startToken"),
    );
  }
}

function checkMapping({ format, settings }: Metadata, device: DeviceTokenizer, findings: Findings): void {
  if (device.spellsBytes && !settings.bytesToUnicode) {
    const message =
      "The tokenizer spells a space as Ġ, so without the bytes-to-unicode mapping every space is unknown.";
    if (format === "task") findings.error("mapping-needed", message, "Turn it on.", setOption("bytesToUnicode", true));
    else findings.error("mapping-needed", message, "A .litertlm has no mapping: bundle the tokenizer.json.");
  } else if (settings.bytesToUnicode && !device.spellsBytes) {
    const message = "The bytes-to-unicode mapping turns each space into Ġ, and this tokenizer does not spell it so.";
    findings.warn("mapping-unneeded", message, "Turn it off.", setOption("bytesToUnicode", false));
  } else if (settings.bytesToUnicode) {
    const message =
      "The tokenizer needs the bytes-to-unicode mapping, which LiteRT-LM ignores: there, every space is unknown.";
    findings.warn(
      "mapping-ignored",
      message,
      "Try it on the MediaPipe that you ship, or bundle the tokenizer.json without the mapping.",
    );
  }
}

function checkEndOfTurn(
  settings: Settings,
  stopIds: number[][],
  device: DeviceTokenizer,
  training: Training | undefined,
  findings: Findings,
): void {
  const suffix = training?.turns?.affixes.promptSuffixModel || settings.promptSuffixModel;
  const token = endOfTurn(suffix, [
    ...(training?.tokenizer.addedTokens.map(({ content }) => content) ?? []),
    ...device.specialIds.map((id) => device.pieces[id]),
  ]);
  if (token === undefined) return;
  const ids = idsOf(token, device).join();
  if (stopIds.some((stop) => stop.join() === ids)) return;
  const cause = `The model ends its turn with ${quote(token)}, which is not a stop token`;
  const advice = [
    "Add it to the stop tokens.",
    setOption("stopTokens", [...(settings.stopTokens ?? []), token]),
  ] as const;
  const stopsLater = settings.stopTokens
    ?.slice(0, MAX_STOP_TOKENS)
    .some((stop) => suffix?.includes(spellingOf(stop, device)));
  if (stopsLater)
    findings.note("turn-end-printed", `${cause}. A later token stops the reply, which may show this one.`, ...advice);
  else findings.warn("turn-end-not-stop", `${cause}, so a reply never ends.`, ...advice);
}

/** The checks that need both the tokenizer and the metadata. */
function examineTokens(
  metadata: Metadata,
  device: DeviceTokenizer,
  numLogits: number | null,
  { training, prompt }: Reference,
  findings: Findings,
): Partial<Examination> {
  const { settings, format } = metadata;
  const stops = settings.stopTokens?.slice(0, MAX_STOP_TOKENS) ?? [];
  const [startIds, stopIds] = [startIdsOf(settings, device), stops.map((token) => idsOf(token, device))];
  if (settings.startToken) checkToken("start", settings.startToken, device, numLogits, findings);
  for (const token of stops) checkToken("stop", token, device, numLogits, findings);
  checkEndOfTurn(settings, stopIds, device, training, findings);
  checkMapping(metadata, device, findings);

  const text = deviceText(metadata, prompt, findings);
  const comparison =
    training && text !== undefined
      ? comparePrompts(training, prompt, device, deviceIdsOf(text, settings, device))
      : null;
  if (comparison) checkPrompts(comparison, format, startIds, findings);
  if (comparison === undefined) {
    findings.warn(
      "prompt-not-compared",
      "Training's template fails on a single user message, so no prompt is compared.",
    );
  }
  return { start_token_ids: startIds, stop_token_ids: stopIds, prompt_comparison: comparison ?? null };
}

export async function examine(
  container: Container,
  reference: Reference,
  folders: Folders,
  findings: Findings,
): Promise<Examination> {
  const { format, entries, header } = container;
  findings.add(...container.problems);
  checkEntries(entries, findings);

  const signatures = new Map<Entry, Signature[] | undefined>();
  for (const entry of entries.filter(({ kind }) => kind === "model")) {
    signatures.set(entry, await findings.attempt(() => readTflite(entry.data)));
  }
  const main = entries.find(({ name }) => name === MODEL);
  const model = main && signatures.get(main);
  const facts = model ? describeModel(model) : null;
  const metadata = await findings.attempt(() => metadataOf(container));
  const settings = metadata?.settings ?? {};
  const hasEmbedder = entries.some(({ name }) => name === EMBEDDER);
  if (main && model) checkSignatures(model, hasEmbedder, findings.at(main.data.at));
  if (model && metadata && format === "litertlm") checkMaxTokens(model, settings.maxNumTokens, findings);

  const tokenizer = tokenizerOf(entries);
  const mapped = settings.bytesToUnicode ?? false;
  const device = tokenizer && (await findings.attempt(() => loadDeviceTokenizer(tokenizer, mapped, folders)));
  if (device && facts?.num_logits) checkVocabulary(device, facts.num_logits, findings);
  if (metadata) checkPresence(metadata, findings);
  const tokens =
    metadata &&
    device &&
    (await findings.attempt(() => examineTokens(metadata, device, facts?.num_logits ?? null, reference, findings)));
  if (settings.jinjaTemplate) checkEmbeddedTemplate(settings.jinjaTemplate, findings);
  else checkAffixes(settings, format, device, findings);

  const { tokenizer: original, texts } = reference;
  const agreement = device && original && (await findings.attempt(() => measureAgreement(original, device, texts)));
  if (device && agreement) checkAgreement(agreement, device, findings);

  return {
    ...nothingFound,
    format,
    ...(header && { version: header.version.join("."), attributes: describeAttributes(header.attributes) }),
    entries: entries.map((entry) => ({
      name: entry.name,
      kind: entry.kind,
      offset: entry.data.offset,
      size: entry.data.size,
      attributes: entry.section && describeAttributes(entry.section.attributes),
      signatures: signatures.get(entry),
    })),
    model: facts,
    tokenizer: device ? { kind: device.kind, vocab_size: device.pieces.length } : null,
    start_token: settings.startToken ? spellingOf(settings.startToken, device) : null,
    stop_tokens:
      settings.stopTokens?.map((token, i) => spellingOf(token, i < MAX_STOP_TOKENS ? device : undefined)) ?? [],
    metadata: describeSettings(settings),
    other_fields: metadata?.otherFields ?? [],
    tokenizer_agreement: agreement ?? null,
    ...tokens,
  };
}
