import { distance } from "fastest-levenshtein";
import { formatCount, formatNumber } from "../../contracts/wording";
import { type Findings, quote } from "../findings";
import type { DeviceTokenizer } from "./device-tokenizer";
import type { Token } from "./metadata";

/** Far more than a model needs. Each may cost a pass over the vocabulary. */
export const MAX_STOP_TOKENS = 64;

/** As the runtime does: one piece if there is one, else the text encoded. */
export function idsOf(token: Token, device: DeviceTokenizer): number[] {
  if (typeof token !== "string") return token;
  const id = device.idOf(token);
  return id === undefined || id === device.unknownId ? device.encode(token) : [id];
}

export function spellingOf(token: Token, device: DeviceTokenizer | undefined): string {
  if (typeof token === "string") return token;
  // Cut, because a damaged bundle may repeat the id of one enormous piece.
  return token
    .slice(0, 256)
    .map((id) => device?.pieces[id]?.slice(0, 1024) ?? `<id ${id}>`)
    .join("");
}

function nearest(token: string, pieces: readonly (string | undefined)[]): string | undefined {
  const wanted = token.slice(0, 64).toLowerCase();
  let [best, least]: [string | undefined, number] = [undefined, Math.max(2, wanted.length / 2) + 0.5];
  for (const piece of pieces) {
    if (piece === undefined || Math.abs(piece.length - wanted.length) >= least) continue;
    const edits = distance(wanted, piece.toLowerCase());
    if (edits < least) [best, least] = [piece, edits];
  }
  return best;
}

function suggestion(token: string, device: DeviceTokenizer): string {
  const special = device.specialIds.map((id) => device.pieces[id]);
  const piece = nearest(token, special) ?? nearest(token, device.pieces);
  if (piece !== undefined) return `Did you mean ${quote(piece)}?`;
  return `Choose one of the tokenizer's own tokens${special.length > 0 ? `, such as ${quote(special.at(-1) ?? "")}` : ""}.`;
}

export function checkToken(
  role: "start" | "stop",
  token: Token,
  device: DeviceTokenizer,
  numLogits: number | null,
  findings: Findings,
): void {
  const text = spellingOf(token, device);
  const subject = `The ${role} token ${quote(text)}`;
  const ids = idsOf(token, device);
  const outside = (limit: number): number | undefined => ids.find((id) => id < 0 || id >= limit);
  if (device.unknownId !== undefined && device.pieces[device.unknownId] === token) {
    const message = `${subject} exists, but it is the tokenizer's unknown piece, which the runtime takes for a missing one.`;
    const fix = "Bundle the tokenizer.json: its conversion gets an unknown piece of its own.";
    findings.warn("token-is-unknown-piece", message, fix);
  } else if (ids.length === 0 || ids.includes(device.unknownId ?? -1) || outside(device.pieces.length) !== undefined) {
    const message = `${subject} is no piece of the tokenizer, and does not encode to known pieces.`;
    findings.error("token-unknown", message, suggestion(text, device));
  } else if (numLogits !== null && outside(numLogits) !== undefined) {
    const message = `${subject} has the id ${outside(numLogits)}, and the model knows only ids below ${numLogits}.`;
    findings.error("token-past-logits", message, "Use the tokenizer that the model was trained with.");
  } else if (ids.length > 1 && typeof token === "string") {
    const effect =
      role === "start" ? "the runtime keeps only the first" : "it stops a reply only if the model writes just those";
    const message = `${subject} is not one piece. It encodes to ${ids.length}, and ${effect}.`;
    findings.warn("token-split", message, suggestion(text, device));
  }
}

export function checkVocabulary(device: DeviceTokenizer, numLogits: number, findings: Findings): void {
  const size = device.pieces.length;
  const sizes = `The tokenizer has ${formatCount(size, "piece")} and the model ${formatCount(numLogits, "logit")}.`;
  const fix = "Check that this is the tokenizer that the model was trained with.";
  // A tokenizer with a piece for each byte never gives its unknown piece, so that one may lie past the logits.
  const hasUnusedUnknown = (device.byteFallback || device.spellsBytes) && (device.unknownId ?? 0) >= numLogits;
  const numReachable = size - numLogits - Number(hasUnusedUnknown);
  if (device.numOrdinary > numLogits) {
    findings.error("vocabulary-too-large", `${sizes} Ordinary text would give ids that the model does not have.`, fix);
  } else if (numReachable > 0) {
    const message = `${sizes} The model has no id for ${formatNumber(numReachable)} added or byte pieces, so a prompt that holds one fails.`;
    findings.warn("pieces-past-logits", message, "Keep those out of prompts, or resize the model's embeddings.");
  } else if (size < numLogits / 2) {
    findings.warn("vocabulary-small", `${sizes} A reply fails if the model picks an id with no piece.`, fix);
  }
}
