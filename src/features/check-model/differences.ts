// Why a served prompt differs from training's, and what to do about it.
import type { ComparedToken } from "../../contracts/check-model";
import type { Problem } from "../../contracts/problem";
import { specialId } from "../../core/encode/traits";
import type { FastPlan } from "../../core/tokenizer/compiled";
import { splitNamed } from "../../core/tokenizer/gguf/splits";
import type { TokenizerSpec } from "../../core/tokenizer/load";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { describeDifference } from "../../serving/compare-prompts";
import { quote } from "../../serving/findings";
import type { Prompt } from "./exported";
import { isMarker } from "./training";

/** `message` is a sentence about the runtime. Differences with equal keys have one cause. */
export type Cause = Pick<Problem, "code" | "severity" | "message" | "fix"> & { key?: string };

export interface Sides {
  training: Tokenizer;
  trainingSpec: TokenizerSpec;
  served: Tokenizer;
  servedSpec: TokenizerSpec;
  /** How to give the runtime training's template. */
  templateFix: string;
}

const CONVERT_AGAIN = "Convert the model again from the folder that training saved.";
export const USE_TRAINING_TOKENIZER = "Export the model again with the tokenizer that training saved.";

interface Run {
  /** The text of the last few tokens before it. */
  before: string;
  run: ComparedToken[];
}

/** The runs of tokens that differ. One shared token, such as a line break, does not part two of them. */
function runsOf(tokens: ComparedToken[]): Run[] {
  const marks = tokens.map(({ seen_by }) => (seen_by === "both" ? "=" : "x")).join("");
  return [...marks.matchAll(/x(?:=?x)*/g)].map(({ 0: { length }, index }) => ({
    before: tokens
      .slice(Math.max(0, index - 4), index)
      .map(({ token }) => token)
      .join(""),
    run: tokens.slice(index, index + length),
  }));
}

const numLeading = (ids: number[], id: number | undefined): number =>
  Math.max(
    0,
    ids.findIndex((each) => each !== id),
  );

export function causesOf(
  trained: Prompt,
  served: Prompt,
  compare: (a: number[], b: number[]) => ComparedToken[],
  sides: Sides,
): Cause[] {
  const bosIds = [sides.training, sides.served].map((tokenizer) => specialId(tokenizer, "bos_token"));
  // Where BOS also opens each turn, it belongs to the template.
  const bos = [bosIds[1], bosIds[0]].find(
    (id) => (trained.ids[0] === id || served.ids[0] === id) && sides.served.idToToken(id ?? -1) !== undefined,
  );
  const [numTrained, numServed] = [numLeading(trained.ids, bos), numLeading(served.ids, bos)];
  const bosText = sides.served.idToToken(bos ?? -1) ?? "";
  const [a, b] = [trained.ids.slice(numTrained), served.ids.slice(numServed)];
  const bare = (text: string): string =>
    bosText && text.startsWith(bosText) ? bare(text.slice(bosText.length)) : text;
  const isSameText =
    bare(trained.text) === bare(served.text) || sides.training.encode(bare(served.text)).join() === a.join();
  const causes =
    numTrained === numServed || (!isSameText && !sides.servedSpec.description.gguf)
      ? []
      : [bosCause(numTrained, numServed, bosText, sides)];
  if (a.join() === b.join()) return causes;
  const tokens = compare(a, b);
  if (isSameText) return [...causes, ...runsOf(tokens).map(({ run }) => idsCause(run, bare(trained.text), a, sides))];
  return [
    ...causes,
    ...runsOf(causes.length > 0 ? tokens : compare(trained.ids, served.ids)).map((run) => textCause(run, sides)),
  ];
}

function bosCause(numTrained: number, numServed: number, bos: string, { servedSpec, templateFix }: Sides): Cause {
  const times = (count: number): string => ["without", "with one", "with two"][count] ?? `with ${count}`;
  const setting = `Set tokenizer.ggml.add_bos_token to ${numServed < numTrained} in the GGUF file.`;
  return {
    code: Math.max(numTrained, numServed) > 1 ? "double-bos" : "ids-differ",
    severity: "error",
    message: `The served prompt starts ${times(numServed)} ${quote(bos)}, and training's ${times(numTrained)}.`,
    fix:
      numTrained > 1
        ? "Train again with one. Until then, send the second one yourself."
        : numServed > 1
          ? "Take it out of the template, as the runtime adds its own."
          : servedSpec.description.gguf
            ? setting
            : templateFix,
  };
}

function textCause({ before, run }: Run, { templateFix }: Sides): Cause {
  const [trained, served] = ["served", "training"].map((other) =>
    run.flatMap(({ token, seen_by }) => (seen_by === other ? [] : token)).join(""),
  );
  const what =
    trained && served && trained !== served
      ? `it has ${quote(served)} where training has ${quote(trained)}`
      : describeDifference(run);
  const isThinkingOff = !served && /^<think>\s*<\/think>\s*$/.test(trained);
  return {
    code: "template-differs",
    severity: "error",
    message: `The served prompt is another text than training's: ${before ? `after ${quote(before)}` : "at its start"} ${what}.`,
    fix: isThinkingOff
      ? `Send enable_thinking=false among the request's chat_template_kwargs, if the template has that switch. Or: ${templateFix}`
      : templateFix,
    key: what,
  };
}

/** The same text became other ids. */
function idsCause(run: ComparedToken[], text: string, trainedIds: number[], sides: Sides): Cause {
  const { training, served, servedSpec } = sides;
  const { gguf } = servedSpec.description;
  const [lacked, added] = ["training", "served"].map((side) => run.filter(({ seen_by }) => seen_by === side));
  const cause = (key: string, severity: Cause["severity"], message: string, fix: string): Cause => ({
    code: "ids-differ",
    severity,
    message,
    fix,
    key,
  });

  const moved = lacked.find(
    ({ id, token }) =>
      added.some((other) => other.token === token && other.id !== id) &&
      Buffer.compare(training.tokenBytes(id), served.tokenBytes(id)) !== 0,
  );
  if (moved)
    return cause(
      "vocabulary",
      "error",
      `The served tokenizer gives ${quote(moved.token)} another id than training's ${moved.id}.`,
      USE_TRAINING_TOKENIZER,
    );
  const split = lacked.find(({ id }) => isMarker(training, id));
  if (split) {
    const message = `${quote(split.token)} is one token in training, but the served tokenizer cuts it into pieces.`;
    return {
      code: "marker-not-special",
      severity: "error",
      message,
      fix: gguf ? CONVERT_AGAIN : USE_TRAINING_TOKENIZER,
      key: split.token,
    };
  }
  if (gguf && text !== text.normalize() && served.encode(text.normalize()).join() === trainedIds.join()) {
    const message = "Training's tokenizer composes accents with their letters (NFC), and llama.cpp does not.";
    return cause("nfc", "warning", message, "Normalize text to NFC before you send it.");
  }
  const forced = gguf && added.find(({ id }) => gguf.stopIds.includes(id));
  if (forced) {
    const message = `llama.cpp takes ${quote(forced.token)} for a stop token, while in training it is ordinary text.`;
    return cause(forced.token, "warning", message, "Keep this text out of prompts and answers.");
  }
  const message = `The served tokenizer makes other ids of the same text: ${describeDifference(run)}.`;
  if (!gguf) return cause("split", "error", message, USE_TRAINING_TOKENIZER);
  if (gguf.model !== "gpt2") {
    const [trainedText, servedText] = [lacked, added].map((side) => side.map(({ token }) => token).join(""));
    if (trainedText === servedText && servedText.includes("  ")) {
      const fix =
        "llama.cpp merges a run of spaces as SentencePiece does, and transformers in another order. No export changes that.";
      return cause("spaces", "warning", message, fix);
    }
    const fix =
      "llama.cpp puts a space after every special token or after none, as tokenizer.ggml.add_space_prefix says. Set it as training does.";
    return cause("split", "error", message, trainedText === servedText ? CONVERT_AGAIN : fix);
  }
  const right = splitOf(sides.trainingSpec);
  const own = splitNamed(gguf.pre ?? "default");
  if (own?.isApproximate && (!right || own.names.includes(right)))
    return cause(
      "split",
      "warning",
      message,
      `llama.cpp's pattern for "${gguf.pre}" only comes near to the tokenizer's own. A newer version may come nearer.`,
    );
  const isWrong = right !== undefined && !own?.names.includes(right);
  return cause(
    "split",
    "error",
    message,
    isWrong ? `Set tokenizer.ggml.pre to "${right}"; it is ${gguf.pre ? `"${gguf.pre}"` : "missing"}.` : CONVERT_AGAIN,
  );
}

const SPLIT_NAMES: Partial<Record<FastPlan["pattern"], string>> = {
  gpt2: "gpt-2",
  llama3: "llama-bpe",
  qwen: "qwen2",
  qwen35: "qwen35",
  "seed-coder": "seed-coder",
  o200k: "gpt-4o",
  tekken: "tekken",
  bloom: "bloom",
  viking: "viking",
  deepseek: "deepseek-v3",
  "digits-gpt2": "smollm",
};

/** llama.cpp's name for the way that a tokenizer splits words. */
function splitOf({ description: { plan } }: TokenizerSpec): string | undefined {
  return plan.kind === "fast" ? SPLIT_NAMES[plan.pattern] : undefined;
}
