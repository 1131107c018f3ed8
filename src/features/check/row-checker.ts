import { basename } from "node:path";
import type { Finding } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import type { LengthOptions } from "../../contracts/options";
import type { Position, Problem } from "../../contracts/problem";
import { formatNumber, formatShare } from "../../contracts/wording";
import type { Row } from "../../core/datasets/dataset";
import type { Encoder } from "../../core/encode/encoder";
import { pathOfTurn, type Side } from "../../core/records/place";
import { toRecord } from "../../core/records/read";
import { type DataRecord, type Example, examplesOf } from "../../core/records/record";
import type { Shape } from "../../core/records/shape";
import type { Json } from "../../json/value";
import { type Fault, type Place, type Report, toFinding } from "./fault";
import { firstDifference } from "./model";
import { checkMojibake } from "./mojibake";
import { type EvaluationIndex, OverlapFinder } from "./overlap";
import { type Passage, passagesOf } from "./passages";
import { isSameValue } from "./repeats/value-hash";
import { TokenRules } from "./tokens";
import { checkToolCalls } from "./tool-calls";
import { checkTurns } from "./turns";

/** Plain data, so that it can cross threads. */
export interface CheckSettings extends LengthOptions {
  shape: Shape;
  codes: CheckCode[];
  trainsAll: boolean;
  evaluation?: EvaluationIndex;
  /** Where a fault of the tokenizer, or of the template, is reported. */
  tokenizerName: string;
  templateName: string;
  templateSource: string;
}

export interface RowVerdict {
  /** At most one of each code. */
  findings: Finding[];
  /** Absent for a row that cannot be used. */
  record?: DataRecord;
  /** The record's texts, a pair's prompt once. */
  passages: Passage[];
  /** Why the row cannot be used, whichever codes are on. */
  unusable?: Problem;
}

/** Runs every rule that needs one row alone. One thread owns it. */
export class RowChecker {
  private readonly codes: ReadonlySet<CheckCode>;
  private readonly tokens: TokenRules | undefined;
  private readonly overlap: OverlapFinder | undefined;
  /** The faults of the tokenizer and template that this thread has met, by code. */
  private readonly once = new Map<CheckCode, Finding>();
  private fresh: Finding[] = [];

  constructor(
    private readonly settings: CheckSettings,
    encoder: Encoder | undefined,
  ) {
    this.codes = new Set(settings.codes);
    this.tokens = encoder && new TokenRules(encoder, settings.templateSource, settings, this.codes);
    this.overlap = settings.evaluation && new OverlapFinder(settings.evaluation);
  }

  /** The faults of the tokenizer and template that were first met since the last call. */
  takeOnce(): Finding[] {
    const { fresh } = this;
    this.fresh = [];
    return fresh;
  }

  check(row: Row): RowVerdict {
    if (row.problem) return this.unusable(row.problem);
    const outcome = toRecord(row.value, this.settings.shape);
    if ("problem" in outcome) return this.unusable({ ...outcome.problem, at: withPath(row.at, outcome.path) });
    const { record, mends } = outcome;
    const findings: Finding[] = [];
    const examples = examplesOf(record);
    const reports = examples.map((example, index) => {
      const side = record.kind === "preference" ? (index === 0 ? "chosen" : "rejected") : undefined;
      return (fault: Fault): void =>
        this.note(fault, findings, () => withPath(row.at, this.pathOf(fault.place, row.value, example, side)));
    });
    if (mends.length > 0) reports[0](mendFault(mends, examples[0]));
    const passages = examples.map(passagesOf);
    const keptIds = examples.map((example, index) => this.checkExample(example, passages[index], reports[index]));
    if (record.kind === "preference") checkPair(examples, keptIds, reports[1]);
    const all = examples.length === 1 ? passages[0] : [...passages[0], ...answerOf(examples[1], passages[1])];
    const match = this.overlap?.find(all);
    if (match) {
      const { at, share, numGrams } = match;
      const amount = share === 1 || numGrams === 1 ? "the prompt" : `${formatShare(share)} of the prompt`;
      const what = `The row holds ${amount} in row ${formatNumber(at.row ?? 0)} of ${basename(at.file)}.`;
      reports[passages[0].includes(match.passage) ? 0 : 1]({
        code: "overlap",
        what,
        related: at,
        place: match.passage.place,
      });
    }
    return { findings, record, passages: all };
  }

  private checkExample(example: Example, passages: Passage[], report: Report): Uint32Array | undefined {
    let hasAnswer = true;
    if (example.kind === "conversation") {
      hasAnswer = checkTurns(example, this.settings.trainsAll, report);
      checkToolCalls(example, report);
    } else if (example.kind === "completion" && !/\S/.test(example.completion)) {
      report({ code: "empty-assistant-turn", what: "The completion is empty.", place: { field: "completion" } });
    } else if (example.kind === "text" && !/\S/.test(example.text)) {
      report({
        code: "no-trained-tokens",
        what: "The text is empty.",
        why: "The row teaches nothing.",
        severity: "warning",
        place: { field: "text" },
      });
    }
    if (this.codes.has("mojibake")) for (const passage of passages) checkMojibake(passage, report);
    return this.tokens?.check(example, passages, hasAnswer, report);
  }

  private note(fault: Fault, findings: Finding[], position: () => Position): void {
    const { code } = fault;
    if (!this.codes.has(code)) return;
    if (fault.once) {
      if (this.once.has(code)) return;
      const { tokenizerName, templateName } = this.settings;
      const file = CHECK_CODES[code].scope === "model" ? tokenizerName : templateName;
      const finding = toFinding(fault, fault.isOfModel ? { file } : position());
      this.once.set(code, finding);
      this.fresh.push(finding);
      return;
    }
    const earlier = findings.findIndex((finding) => finding.code === code);
    if (earlier < 0) findings.push(toFinding(fault, position()));
    else if (findings[earlier].severity !== "error" && (fault.severity ?? CHECK_CODES[code].severity) === "error")
      findings[earlier] = toFinding(fault, position());
  }

  private pathOf(place: Place | undefined, row: Json, example: Example, side?: Side): string | undefined {
    const { shape } = this.settings;
    if (!place) return side && shape.columns[side]?.path;
    if ("field" in place) return (shape.columns[place.field] ?? (side && shape.columns[side]))?.path;
    if (example.kind !== "conversation") return undefined;
    return pathOfTurn(row, shape, example.messages.length - 1 - place.turn, place.key, side);
  }

  private unusable(problem: Problem): RowVerdict {
    const code = problem.code === "invalid-json" ? problem.code : "invalid-row";
    const findings = this.codes.has(code)
      ? [toFinding({ code, what: problem.message, fix: problem.fix }, problem.at)]
      : [];
    return { findings, passages: [], unusable: problem };
  }
}

function withPath(at: Position, path: string | undefined): Position {
  return path ? { ...at, path } : at;
}

function mendFault(mends: string[], example: Example): Fault {
  const fault: Fault = { code: "row-mended", what: mends.join(" ") };
  if (example.kind === "conversation") fault.fix = "Write the rows as they were read, with tokenloom convert.";
  return fault;
}

/** What a pair's second side adds to its first. */
function answerOf(example: Example, passages: Passage[]): Passage[] {
  const start = example.kind === "conversation" ? (example.numPromptMessages ?? 0) : 0;
  return passages.filter(({ place }) => ("turn" in place ? place.turn >= start : place.field === "completion"));
}

function checkPair([chosen, rejected]: Example[], [a, b]: (Uint32Array | undefined)[], report: Report): void {
  if (isSameValue(chosen, rejected)) {
    report({ code: "identical-pair", what: "The chosen and the rejected answer are the same." });
  } else if (a && b && a.length === b.length && firstDifference(a, b) < 0) {
    report({
      code: "identical-pair",
      what: `The two answers differ only in what the template or the cut removes: both sides are the same ${formatNumber(a.length)} tokens.`,
      fix: "Raise the maximum length, or drop the pair.",
    });
  }
}
