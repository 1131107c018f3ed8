// The rules that need a row's text and ids.
import type { CheckCode } from "../../contracts/check-codes";
import type { LengthOptions } from "../../contracts/options";
import { formatCount, formatNumber } from "../../contracts/wording";
import { cut } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import type { Conversation, Example, Tokenized } from "../../core/records/record";
import { foldSystem, parseToolArguments } from "../../core/records/rewrite";
import { type Fault, quote, type Report } from "./fault";
import { probeTemplate, specialId, type TemplateTraits, tokenizerFaults } from "./model";
import type { Passage } from "./passages";
import { PrefixCheck } from "./prefix";
import { droppedFault, leakFault, nonesIn } from "./rendering";
import { firstStringArguments } from "./tool-calls";

const PARSE_ARGUMENTS = "Parse the strings with tokenloom convert --parse-tool-arguments.";

const fillContent = (conversation: Conversation): Conversation => ({
  ...conversation,
  messages: conversation.messages.map((message) => ({ ...message, content: message.content ?? "" })),
});
const REMEDIES = [
  { apply: foldSystem, fix: "Move the system turn into the user's with tokenloom convert --fold-system." },
  { apply: parseToolArguments, fix: PARSE_ARGUMENTS },
  { apply: fillContent, fix: 'Give each turn that only calls a tool a "content" of "".' },
];
const NO_TEMPLATE = { once: true, isOfModel: true, why: "The checks that need tokens were left out." };

export class TokenRules {
  private readonly prefix: PrefixCheck;
  private readonly specialTokens: RegExp | undefined;
  private readonly bosId: number | undefined;
  private readonly unknownId: number | undefined;
  private readonly ownNones: number;
  private readonly kindsSeen = new Set<Example["kind"]>();
  private traits: TemplateTraits | undefined;

  constructor(
    private readonly encoder: Encoder,
    templateSource: string,
    private readonly length: LengthOptions,
    private readonly codes: ReadonlySet<CheckCode>,
  ) {
    const { tokenizer } = encoder;
    const specials = tokenizer.addedTokens.filter(({ special, content }) => special && /\S/.test(content));
    const spellings = specials.map(({ content }) => content.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.specialTokens = specials.length > 0 ? new RegExp(spellings.join("|"), "g") : undefined;
    this.prefix = new PrefixCheck(encoder);
    this.bosId = specialId(tokenizer, "bos_token");
    // Byte-level tokenizers name their end token as the unknown one, and never need it.
    const { unknownId } = tokenizer;
    this.unknownId =
      unknownId === this.bosId || unknownId === specialId(tokenizer, "eos_token") ? undefined : unknownId;
    this.ownNones = nonesIn(templateSource);
  }

  /** Gives the ids that the trainer keeps, if the example can be encoded and is not dropped. */
  check(example: Example, passages: Passage[], hasAnswer: boolean, report: Report): Uint32Array | undefined {
    if (!this.kindsSeen.has(example.kind)) this.checkModel(example.kind, report);

    const encoded = this.encoder.encode(example);
    if (example.kind === "conversation") this.checkStringArguments(example, encoded, report);
    if ("problem" in encoded) {
      const { code, message, fix } = encoded.problem;
      const remedy = example.kind === "conversation" ? this.remedyFor(example) : undefined;
      report({ code: "template-error", what: message, fix: remedy ?? fix, ...(code === "no-template" && NO_TEMPLATE) });
      return undefined;
    }
    if (encoded.mends.length > 0) {
      const turn =
        example.kind === "conversation" ? example.messages.findIndex(({ content }) => Array.isArray(content)) : -1;
      report({
        code: "row-mended",
        what: `Before rendering, ${encoded.mends.join(", and ")}.`,
        ...(turn >= 0 && { place: { turn, key: "content" } }),
      });
    }
    if (example.kind === "tokenized") this.checkTokenized(example, encoded, report);
    else this.checkText(example, passages, encoded, report);
    return this.checkLength(encoded, hasAnswer, report);
  }

  /** The advice of the first change that makes the template take the conversation. */
  private remedyFor(conversation: Conversation): string | undefined {
    return REMEDIES.find(({ apply }) => "text" in this.encoder.render(apply(conversation)))?.fix;
  }

  private checkModel(kind: Example["kind"], report: Report): void {
    this.kindsSeen.add(kind);
    const faults = tokenizerFaults(this.encoder.tokenizer, kind === "text" || kind === "completion");
    if (kind === "conversation" && this.encoder.hasTemplate) {
      this.traits = probeTemplate(this.encoder);
      faults.push(...this.traits.faults);
    }
    for (const fault of faults) report({ ...fault, once: true, isOfModel: true });
  }

  private checkStringArguments(
    conversation: Conversation,
    encoded: ReturnType<Encoder["encode"]>,
    report: Report,
  ): void {
    const found = firstStringArguments(conversation);
    if (!found) return;
    const fault = {
      code: "bad-tool-call",
      fix: PARSE_ARGUMENTS,
      once: true,
      place: { turn: found.turn, key: "tool_calls" },
    } as const;
    if (!("problem" in encoded)) {
      if (encoded.text.includes(JSON.stringify(found.text)))
        report({
          ...fault,
          what: "Tool arguments are stored as strings, and the template prints them quoted and escaped.",
        });
    } else if (!("problem" in this.encoder.render(parseToolArguments(conversation)))) {
      report({
        ...fault,
        what: "Tool arguments are stored as strings, and the template needs objects.",
        why: "It fails on every row that has a call.",
      });
    }
  }

  private checkText(example: Exclude<Example, Tokenized>, passages: Passage[], encoded: Encoded, report: Report): void {
    const { tokenizer } = this.encoder;
    const { bos_token: bos } = tokenizer.config.specialTokens;
    const isDoubled = this.startsWithTwoBos(encoded.ids) && !this.traits?.doublesBos;
    const opening = isDoubled ? passages.find(({ text }) => text.trimStart().startsWith(bos)) : undefined;
    if (isDoubled) {
      const what = `The text starts with ${quote(bos)}, and another is put before it.`;
      report({
        code: "double-bos",
        what,
        ...(opening && { place: opening.place, replacement: { from: bos, to: "" } }),
      });
    }
    if (this.codes.has("special-token-in-content")) {
      for (const passage of passages) {
        const isEnd = example.kind !== "conversation" && passage === passages.at(-1);
        const token = this.specialTokenIn(
          passage.text,
          passage === opening ? bos : undefined,
          isEnd ? encoded : undefined,
        );
        if (token)
          report({
            code: "special-token-in-content",
            what: `The text holds the special token ${quote(token)}.`,
            place: passage.place,
          });
      }
    }
    if (this.unknownId !== undefined && encoded.ids.includes(this.unknownId)) this.checkUnknown(passages, report);
    if (example.kind === "text") return;
    const faults = [this.codes.has("prompt-not-prefix") ? this.prefixFault(example, encoded) : undefined];
    if (example.kind === "conversation" && (this.codes.has("content-dropped") || this.codes.has("template-leak"))) {
      const audit = this.encoder.audit(example, encoded.text);
      faults.push(
        droppedFault(audit, example, tokenizer),
        leakFault(audit, example, encoded.text, this.ownNones, (changed) => this.textOf(changed)),
      );
    }
    for (const fault of faults) if (fault) report(fault);
  }

  private textOf(conversation: Conversation): string | undefined {
    const rendered = this.encoder.render(conversation);
    return "text" in rendered ? rendered.text : undefined;
  }

  private prefixFault(example: Example, encoded: Encoded): Fault | undefined {
    if (example.kind === "completion") return this.prefix.ofCompletion(example, encoded);
    return example.kind === "conversation" && this.traits
      ? this.prefix.ofConversation(example, encoded, this.traits)
      : undefined;
  }

  private startsWithTwoBos(ids: Uint32Array): boolean {
    return this.bosId !== undefined && ids[0] === this.bosId && ids[1] === this.bosId;
  }

  /** Passes over a BOS that has its own finding, and over the one eos that a row with no template may end in. */
  private specialTokenIn(text: string, reportedBos?: string, ended?: Encoded): string | undefined {
    if (!this.specialTokens || text.search(this.specialTokens) < 0) return undefined;
    const { eos_token: eos } = this.encoder.tokenizer.config.specialTokens;
    let rest = reportedBos === undefined ? text : text.replace(reportedBos, "");
    if (ended && rest.endsWith(eos) && ended.ids.at(-1) !== ended.ids.at(-2)) rest = rest.slice(0, -eos.length);
    return rest.match(this.specialTokens)?.[0];
  }

  private checkUnknown(passages: Passage[], report: Report): void {
    const { tokenizer } = this.encoder;
    const spelling = tokenizer.idToToken(this.unknownId as number) ?? "";
    const isUnknown = (text: string): boolean => tokenizer.encode(text).includes(this.unknownId as number);
    for (const passage of passages) {
      // The token written out is another finding.
      const text = passage.text.replaceAll(spelling, " ");
      if (!isUnknown(text)) continue;
      const character = [...new Set(text)].find(isUnknown);
      const shown = character === undefined ? "Part of the text" : quote(character);
      report({ code: "unknown-token", what: `${shown} becomes ${quote(spelling)}.`, place: passage.place });
      return;
    }
  }

  private checkTokenized({ inputIds }: Tokenized, { ids, mask }: Encoded, report: Report): void {
    const { tokenizer } = this.encoder;
    // The ids are not the built-in tokenizer's, so it can say nothing of them.
    if (tokenizer.info.built_in) return;
    const place = { field: "input_ids" } as const;
    if (this.startsWithTwoBos(ids))
      report({
        code: "double-bos",
        what: "The ids start with two BOS tokens.",
        fix: "Tokenize rendered text with add_special_tokens=False.",
        place,
      });
    const strange = inputIds.find((id) => id === this.unknownId || tokenizer.idToToken(id) === undefined);
    const isPadding = strange === specialId(tokenizer, "pad_token");
    if (strange !== undefined && strange !== this.unknownId)
      report({
        code: "unknown-token",
        what: `The id ${strange} is not in the vocabulary.`,
        why: "The ids come from another tokenizer.",
        severity: "error",
        place,
      });
    else if (strange !== undefined && !isPadding)
      report({ code: "unknown-token", what: "The ids hold the unknown token.", place });
    const { stopIds } = tokenizer.config;
    const isTrained = (index: number): boolean => !mask || mask[index] === 1;
    if (
      stopIds.length > 0 &&
      mask?.includes(1) !== false &&
      !ids.some((id, index) => isTrained(index) && stopIds.includes(id))
    ) {
      const isMasked = ids.some((id) => stopIds.includes(id));
      report({
        code: "missing-eos",
        what: isMasked ? "Each end token has the label -100." : "The ids hold no end token.",
        place,
      });
    }
  }

  private checkLength(encoded: Encoded, hasAnswer: boolean, report: Report): Uint32Array | undefined {
    const { ids, mask } = encoded;
    const { maxLength = Infinity, overflow } = this.length;
    const isUntrained = mask !== undefined && !mask.includes(1);
    if (isUntrained && hasAnswer) report({ code: "no-trained-tokens", what: "No token is under the loss." });
    if (ids.length <= maxLength) return ids;
    const kept = cut(encoded, { maxLength, overflow });
    const numLost = kept && mask ? countOnes(mask) - countOnes(kept.mask ?? mask) : 0;
    const lost = `The cut takes ${formatCount(ids.length - maxLength, "token")} from its ${overflow === "left" ? "start" : "end"}`;
    const endsEarly = overflow === "right" && numLost > 0 ? ", so the model learns an answer that does not end" : "";
    report({
      code: "too-long",
      what: `The row has ${formatNumber(ids.length)} tokens, and the maximum is ${formatNumber(maxLength)}.`,
      why: kept
        ? `${lost}${numLost > 0 ? `, ${formatNumber(numLost)} of them trained` : ""}${kept.mask?.at(-1) ? endsEarly : ""}.`
        : "The trainer drops it.",
    });
    if (kept?.mask && !isUntrained && !kept.mask.includes(1)) {
      const what = `No trained token is left after the cut at ${formatNumber(maxLength)}.`;
      report({ code: "no-trained-tokens", what, fix: "Raise the maximum length, or shorten or drop the row." });
    }
    return kept?.ids;
  }
}

function countOnes(mask: Uint8Array): number {
  return mask.reduce((sum, bit) => sum + bit, 0);
}
