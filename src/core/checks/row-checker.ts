import type { Finding } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import type { Position, Problem } from "../../contracts/problem";
import type { Json } from "../../json/value";
import type { Row } from "../datasets/dataset";
import { cut } from "../encode/cut";
import type { Encoder } from "../encode/encoder";
import { pathOfTurn } from "../records/place";
import { toRecord } from "../records/read";
import { type DataRecord, type Example, examplesOf } from "../records/record";
import type { Shape } from "../records/shape";
import { type Passage, passagesOf } from "./passages";
import { type Fault, type Model, type Report, type RowFinding, type Rule, type RuleSettings, toFinding } from "./rule";
import { RULES } from "./rules.generated";
import { probeTemplate } from "./traits";

/** Plain data, so that it can cross threads. */
export interface CheckSettings extends RuleSettings {
  shape: Shape;
  codes: CheckCode[];
  /** Where a fault of the tokenizer, or of the template, is reported. */
  tokenizerName: string;
  templateName: string;
  templateSource: string;
}

export interface CheckedRow {
  /** At most one of each code. */
  findings: RowFinding[];
  /** Absent for a row that cannot be used. */
  record?: DataRecord;
  /** The record's texts, a pair's prompt once. */
  passages: Passage[];
  /** Why the row cannot be used, whichever codes are on. */
  unusable?: Problem;
}

/** Runs every rule that needs one row alone. One thread owns it. */
export class RowChecker {
  private readonly rules: Record<"all" | "plain" | "encoded" | "record", Rule[]>;
  private readonly model: Model | undefined;
  private readonly kindsSeen = new Set<Example["kind"]>();
  /** The faults of the tokenizer and template that this thread has met, by code. */
  private readonly once = new Map<CheckCode, Finding>();
  private numTaken = 0;
  /** What the rules have reported of the current row. */
  private faults: [Rule, Fault][] = [];
  private running = RULES[0];
  private side: Fault["side"];

  constructor(
    private readonly settings: CheckSettings,
    encoder: Encoder | undefined,
  ) {
    const all = RULES.filter(({ code }) => settings.codes.includes(code));
    const having = (...hooks: (keyof Rule)[]): Rule[] => all.filter((rule) => hooks.some((hook) => rule[hook]));
    this.rules = {
      all,
      plain: having("example", "conversation"),
      encoded: having("encoded"),
      record: having("record"),
    };
    this.model = encoder && { encoder, tokenizer: encoder.tokenizer, templateSource: settings.templateSource };
  }

  /** The faults of the tokenizer and template that were first met since the last call. */
  takeOnce(): Finding[] {
    const fresh = [...this.once.values()].slice(this.numTaken);
    this.numTaken = this.once.size;
    return fresh;
  }

  check(row: Row): CheckedRow {
    const { settings, report } = this;
    this.faults = [];
    const outcome = row.problem ? { problem: row.problem, path: undefined } : toRecord(row.value, settings.shape);
    if ("problem" in outcome) {
      const unusable = row.problem ?? { ...outcome.problem, at: withPath(row.at, outcome.path) };
      for (this.running of this.rules.all) this.running.unreadable?.(unusable, report, settings);
      return { findings: this.findings(() => unusable.at), passages: [], unusable };
    }
    const { record, mends } = outcome;
    const examples = examplesOf(record);
    const isPair = record.kind === "preference";
    const own = examples.map(passagesOf);
    const keptIds = examples.map((example, index) => {
      this.side = isPair ? (index === 0 ? "chosen" : "rejected") : undefined;
      return this.checkExample(example, own[index], mends);
    });
    const passages = isPair ? [...own[0], ...answerOf(examples[1], own[1])] : own[0];
    this.side = isPair ? "chosen" : undefined;
    for (this.running of this.rules.record) this.running.record?.({ record, passages, keptIds }, report, settings);
    const findings = this.findings((fault) => withPath(row.at, this.pathOf(fault, row.value as Json, examples)));
    return { findings, record, passages };
  }

  private readonly report: Report = (fault) => {
    this.faults.push([this.running, { ...fault, side: fault.side ?? this.side }]);
  };

  /** Gives the ids that the trainer keeps, if the example can be encoded and is not dropped. */
  private checkExample(example: Example, passages: Passage[], mends: string[]): Uint32Array | undefined {
    const { rules, model, settings, report } = this;
    const plain = { example, passages, mends };
    for (this.running of rules.plain) {
      this.running.example?.(plain, report, settings);
      if (example.kind === "conversation") this.running.conversation?.(example, report, settings);
    }
    if (!model) return undefined;
    if (!this.kindsSeen.has(example.kind)) {
      this.kindsSeen.add(example.kind);
      if (example.kind === "conversation" && model.encoder.hasTemplate) model.traits = probeTemplate(model.encoder);
      const reportOnce: Report = (fault) => report({ ...fault, once: true, isOfModel: true });
      for (this.running of rules.all) this.running.model?.(model, reportOnce, example.kind);
    }
    const encoded = model.encoder.encode(example);
    if ("problem" in encoded) {
      for (this.running of rules.all) this.running.failed?.({ ...encoded, example, model }, report, settings);
      return undefined;
    }
    const subject = { example, passages, encoded, model };
    for (this.running of rules.encoded) this.running.encoded?.(subject, report, settings);
    const { maxLength = Infinity } = settings;
    if (encoded.ids.length <= maxLength) return encoded.ids;
    const kept = cut(encoded, settings);
    for (this.running of rules.all) this.running.cut?.({ encoded, kept, maxLength }, report, settings);
    return kept?.ids;
  }

  /** Keeps each rule's first error, or else its first warning. */
  private findings(positionOf: (fault: Fault) => Position): RowFinding[] {
    const findings: RowFinding[] = [];
    for (const [rule, fault] of this.faults) {
      const { code } = rule;
      if (fault.once) {
        const file = CHECK_CODES[code].scope === "model" ? this.settings.tokenizerName : this.settings.templateName;
        if (!this.once.has(code))
          this.once.set(
            code,
            toFinding(rule, { ...fault, cause: undefined }, fault.isOfModel ? { file } : positionOf(fault)),
          );
        continue;
      }
      let index = findings.findIndex((finding) => finding.code === code);
      const isWorse = findings[index]?.severity === "warning" && (fault.severity ?? rule.severity) === "error";
      if (index < 0) index = findings.push(toFinding(rule, fault, positionOf(fault))) - 1;
      else if (isWorse) findings[index] = toFinding(rule, fault, positionOf(fault));
      if (!fault.places) continue;
      const paths = fault.places.flatMap((place) => positionOf({ ...fault, place }).path ?? []);
      findings[index].paths = [...new Set([...(findings[index].paths ?? []), ...paths])];
    }
    return findings;
  }

  private pathOf({ place, side }: Fault, row: Json, examples: Example[]): string | undefined {
    const { shape } = this.settings;
    const example = examples[side === "rejected" ? 1 : 0];
    if (!place) return side && shape.columns[side]?.path;
    if ("field" in place) return (shape.columns[place.field] ?? (side && shape.columns[side]))?.path;
    if (example.kind !== "conversation") return undefined;
    return pathOfTurn(row, shape, example.messages.length - 1 - place.turn, place.key, side);
  }
}

function withPath(at: Position, path: string | undefined): Position {
  return path ? { ...at, path } : at;
}

/** What a pair's rejected side adds to the chosen. */
function answerOf(example: Example, passages: Passage[]): Passage[] {
  const start = example.kind === "conversation" ? (example.numPromptMessages ?? 0) : 0;
  return passages
    .filter(({ place }) => ("turn" in place ? place.turn >= start : place.field === "completion"))
    .map((passage) => ({ ...passage, side: "rejected" }));
}
