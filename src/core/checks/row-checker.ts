import type { Finding } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import type { Position, Problem } from "../../contracts/problem";
import type { Json } from "../../json/value";
import { cut } from "../encode/cut";
import { Deferred } from "../encode/deferred";
import type { Encoded, Encoder } from "../encode/encoder";
import type { TemplateTraits } from "../encode/traits";
import { type DataRecord, type Example, examplesOf } from "../records/record";
import type { Shape } from "../records/shape";
import { type Passage, passagesOf, pathOfPlace } from "./passages";
import { type Fault, type Model, type Report, type RowFinding, type Rule, type RuleSettings, toFinding } from "./rule";
import { RULES } from "./rules.generated";
import { hidePieces, secretsIn } from "./secrets";

/** Plain data, so that it can cross threads. */
export interface CheckSettings extends RuleSettings {
  codes: CheckCode[];
  /** Where a fault of the tokenizer, or of the template, is reported. */
  tokenizerName: string;
  templateName: string;
  templateSource: string;
}

/** A row as the pass gives it. It has `sides` or a `failure` if a rule needs tokens. */
export interface RowToCheck {
  at: Position;
  value: Json;
  record: DataRecord;
  /** Neither the trainer nor Tokenloom has a reading of the row, so only the trainer's own faults count. */
  unread?: boolean;
  /** Columns with content that is not in the record. */
  leftOut?: string[];
  sides?: Encoded[];
  failure?: { problem: Problem; sideIndex?: number };
  warnings: Problem[];
}

type Hooks = { rule: Rule } & Pick<Rule, "example" | "conversation" | "encoded" | "record">;

/** Runs every rule that needs one row alone. One thread owns it. */
export class RowChecker {
  private readonly rules: { all: Rule[] } & Record<"plain" | "encoded" | "record", Hooks[]>;
  private readonly model: Model | undefined;
  private readonly kindsSeen = new Set<Example["kind"]>();
  /** The faults of the tokenizer and template that this thread has met, by code. */
  private readonly once = new Map<CheckCode, Finding>();
  private numTaken = 0;
  /** What the rules have reported of the current row. */
  private readonly faults: [Rule, Fault][] = [];
  private running = RULES[0];
  private side: Fault["side"];

  constructor(
    private readonly settings: CheckSettings,
    encoder: Encoder | undefined,
    /** Called once, and only if there is a conversation. */
    private readonly probe: () => TemplateTraits | undefined,
    served?: Encoder,
  ) {
    const all = RULES.filter(
      ({ code, needsTrainer }) => settings.codes.includes(code) && (!needsTrainer || encoder?.trainer),
    );
    // Rules differ in their fields, which makes reading one slow. These copies have the same.
    const having = (...hooks: (keyof Rule)[]): Hooks[] =>
      all
        .filter((rule) => hooks.some((hook) => rule[hook]))
        .map((rule) => ({
          rule,
          example: rule.example,
          conversation: rule.conversation,
          encoded: rule.encoded,
          record: rule.record,
        }));
    this.rules = {
      all,
      plain: having("example", "conversation"),
      encoded: having("encoded"),
      record: having("record"),
    };
    this.model = encoder && { encoder, served, tokenizer: encoder.tokenizer, templateSource: settings.templateSource };
  }

  /** The faults of the tokenizer and template that were first met since the last call. */
  takeOnce(): Finding[] {
    const fresh = [...this.once.values()].slice(this.numTaken);
    this.numTaken = this.once.size;
    return fresh;
  }

  /** For a row that gives no record: its value, or if it is no JSON, its text. */
  checkUnreadable(problem: Problem, row?: Json): RowFinding[] {
    for (this.running of this.rules.all) this.running.unreadable?.(problem, this.report, this.settings);
    return hideSecrets(
      this.takeFindings(() => problem.at),
      row,
    );
  }

  /** Gives at most one finding of each code, and the record's texts, with a pair's prompt once. */
  check(row: RowToCheck, shape: Shape): { findings: RowFinding[]; passages: Passage[] } {
    const { settings, report } = this;
    const { value, record, leftOut, at } = row;
    const examples = examplesOf(record);
    const isPair = record.kind === "preference";
    const own = examples.map(passagesOf);
    const kept = examples.map((example, index) => {
      this.side = isPair ? (index === 0 ? "chosen" : "rejected") : undefined;
      return this.checkExample(example, own[index], row, index);
    });
    const passages = isPair ? [...own[0], ...answerOf(examples[1], own[1])] : own[0];
    this.side = isPair ? "chosen" : undefined;
    const subject = { value, record, leftOut, passages, kept };
    for (const hooks of this.rules.record) {
      this.running = hooks.rule;
      hooks.record?.(subject, report, settings);
    }
    if (this.faults.length === 0) return { findings: [], passages };
    const numOnce = this.once.size;
    const findings = this.takeFindings((fault) => {
      const example = examples[fault.side === "rejected" ? 1 : 0];
      const path = pathOfPlace(fault.place, fault.side, { value, shape, example });
      return path ? { ...at, path } : at;
    });
    if (this.once.size > numOnce) hideSecrets([...this.once.values()].slice(numOnce), value);
    const counted = row.unread ? findings.filter(({ code }) => /^(?:trainer-|template-|secret$)/.test(code)) : findings;
    return { findings: hideSecrets(counted, value), passages };
  }

  private readonly report: Report = (fault) => {
    this.faults.push([this.running, { ...fault, side: fault.side ?? this.side }]);
  };

  /** Gives what the trainer keeps, if the example can be encoded and is not dropped. */
  private checkExample(example: Example, passages: Passage[], row: RowToCheck, index: number): Encoded | undefined {
    const { rules, model, settings, report } = this;
    const plain = { example, passages, warnings: row.warnings };
    for (const hooks of rules.plain) {
      this.running = hooks.rule;
      hooks.example?.(plain, report, settings);
      if (example.kind === "conversation") hooks.conversation?.(example, report, settings);
    }
    if (!model) return undefined;
    if (!this.kindsSeen.has(example.kind) && !row.unread) {
      this.kindsSeen.add(example.kind);
      if (example.kind === "conversation") model.traits = this.probe();
      const reportOnce: Report = (fault) => report({ ...fault, once: true, isOfModel: true });
      for (this.running of rules.all) this.running.model?.(model, reportOnce, example.kind);
    }
    const { failure, sides } = row;
    if (failure?.sideIndex === index)
      for (this.running of rules.all)
        this.running.failed?.({ problem: failure.problem, example, model }, report, settings);
    const encoded = sides?.[index];
    if (!encoded) return undefined;
    const subject = { example, passages, encoded, model };
    for (const hooks of rules.encoded) {
      this.running = hooks.rule;
      hooks.encoded?.(subject, report, settings);
    }
    const { maxLength = Infinity } = settings;
    if (row.warnings.some(({ code }) => code === "trainer-drops-row")) return undefined;
    if (encoded instanceof Deferred && encoded.surelyFits(maxLength)) return encoded;
    const whole = encoded instanceof Deferred ? encoded.whole : encoded;
    const kept = cut(whole, settings);
    if (kept !== whole)
      for (this.running of rules.all) this.running.cut?.({ encoded: whole, kept, maxLength }, report, settings);
    return kept;
  }

  /** Keeps each rule's first error, or else its first warning. */
  private takeFindings(positionOf: (fault: Fault) => Position): RowFinding[] {
    const findings: RowFinding[] = [];
    for (const [rule, fault] of this.faults.splice(0)) {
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
      else if (fault.replacement) addReplacement(findings[index], positionOf(fault).path, fault.replacement);
      if (!fault.places) continue;
      const paths = fault.places.flatMap((place) => positionOf({ ...fault, place }).path ?? []);
      findings[index].paths = [...new Set([...(findings[index].paths ?? []), ...paths])];
    }
    return findings;
  }
}

/** A finding may quote the row. */
function hideSecrets(findings: RowFinding[], row: Json | undefined): RowFinding[] {
  const secrets = findings.length > 0 ? secretsIn(row) : [];
  if (secrets.length === 0) return findings;
  for (const finding of findings) {
    finding.message = hidePieces(finding.message, secrets);
    if (finding.cause) finding.cause = hidePieces(finding.cause, secrets);
    const { from = "" } = finding.replacement ?? {};
    if (hidePieces(from, secrets) !== from) delete finding.replacement;
    if (finding.further_replacements)
      finding.further_replacements = finding.further_replacements.filter(
        ({ from }) => hidePieces(from, secrets) === from,
      );
  }
  return findings;
}

function addReplacement(
  finding: RowFinding,
  path: string | undefined,
  replacement: { from: string; to: string },
): void {
  const known = [finding.at, ...(finding.further_replacements ?? [])];
  // The two sides of a pair share their prompt.
  if (path === undefined || known.some((place) => place.path === path)) return;
  finding.further_replacements = [...(finding.further_replacements ?? []), { path, ...replacement }];
}

/** What a pair's rejected side adds to the chosen. */
function answerOf(example: Example, passages: Passage[]): Passage[] {
  const start = example.kind === "conversation" ? (example.numPromptMessages ?? 0) : 0;
  return passages
    .filter(({ place }) => ("turn" in place ? place.turn >= start : "field" in place && place.field === "completion"))
    .map((passage) => ({ ...passage, side: "rejected" }));
}
