// What a check is. Each file in ./rules holds one, and `npm run generate` lists them.
import type { Finding } from "../../contracts/check";
import type { CheckCode, CodeDescription } from "../../contracts/check-codes";
import type { LengthOptions } from "../../contracts/options";
import type { Action, Position, Problem } from "../../contracts/problem";
import type { Json } from "../../json/value";
import type { Encoded, Encoder } from "../encode/encoder";
import type { TemplateTraits } from "../encode/traits";
import type { Side } from "../records/place";
import type { Conversation, DataRecord, Example } from "../records/record";
import type { Tokenizer } from "../tokenizer/tokenizer";
import type { Edit, Located } from "./edits";
import type { EvaluationIndex } from "./overlap-finder";
import type { Passage, Place } from "./passages";

/** A rule has the hooks that it needs. They run in the order below, and report what they find. */
export interface Rule extends Omit<CodeDescription, "scope" | "needsTokens"> {
  code: CheckCode;
  /** Rules run and are listed by rising rank. Put a cause before its effects: `clean` names a row's first finding. */
  rank: number;
  /** Follows from the hooks, unless the rule reads `kept`, or a warning that encoding gives. */
  needsTokens?: true;
  /** A row that gives no record. */
  unreadable?: Hook<Problem>;
  /** Each example of a record: a pair has two. `warnings` are what every job says of the row. */
  example?: Hook<{ example: Example; passages: Passage[]; warnings: Problem[] }>;
  conversation?: Hook<Conversation>;
  /** Once for each kind of example in the data. No row is blamed for what it reports. */
  model?: (model: Model, report: Report, kind: Example["kind"]) => void;
  /** An example that could not be encoded. */
  failed?: Hook<{ example: Example; problem: Problem; model: Model }>;
  encoded?: Hook<EncodedExample>;
  /** An example over the maximum length. `kept` is absent if the trainer drops it. */
  cut?: Hook<{ encoded: Encoded; kept?: Encoded; maxLength: number }>;
  /** The whole record, with a pair's prompt once among the passages, and each example after the cut. */
  record?: Hook<{
    value: Json;
    record: DataRecord;
    leftOut?: string[];
    passages: Passage[];
    kept: (Encoded | undefined)[];
  }>;
  /** Words a match of the repeat finder, after all rows were seen. `earlier` names the other row. */
  repeat?: (earlier: string, percent: number) => string;
  /** The edits that surely repair the row, and none for a sound one. `repairs` says what it does. */
  repair?: (row: RowToRepair, settings: RuleSettings) => Edit[];
}

export interface RowToRepair {
  value: Json;
  record: DataRecord;
  /** The columns that the shape reads text from. */
  columns: Located[];
  examples: { example: Example; passages: Passage[]; locate: (place: Place) => Located | undefined }[];
  encoder?: Encoder;
  /** Encodes at the first call. Gives nothing for a row that cannot be encoded. */
  sides(): Encoded[] | undefined;
  /** Reads an edited copy, to try a repair out. */
  read(value: Json): RowToRepair | undefined;
}

export type Hook<Subject> = (subject: Subject, report: Report, settings: RuleSettings) => void;
export type Report = (fault: Fault) => void;

export interface RuleSettings extends LengthOptions {
  trainsAll: boolean;
  evaluation?: EvaluationIndex;
}

export interface Model {
  encoder: Encoder;
  /** With a trainer: the model's own tokenizer and template. */
  served?: Encoder;
  tokenizer: Tokenizer;
  templateSource: string;
  /** Absent with no template. */
  traits?: TemplateTraits;
}

export interface EncodedExample {
  example: Example;
  passages: Passage[];
  encoded: Encoded;
  model: Model;
}

/** What a rule found. `severity`, `why` and `fix` replace the rule's own. */
export interface Fault extends Partial<Pick<Finding, "severity" | "fix" | "action" | "replacement" | "related">> {
  what: string;
  why?: string;
  place?: Place;
  /** Every place, where there are several. */
  places?: Place[];
  /** Where many rows may have the fault for one reason: a sentence that is true of them all. */
  cause?: string;
  /** For `record`: the side of a pair that `place` is in, if not the chosen. */
  side?: Side;
  /** A fault of the tokenizer or template: it is reported once, and no row is to blame. */
  once?: boolean;
  /** With `once`: it stands at the tokenizer or template, and not at the row that showed it. */
  isOfModel?: boolean;
}

export const defineRule = <Defined extends Rule>(rule: Defined): Defined => rule;

/** For what a rule works out once for a model or an index. */
export function cached<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    if (!values.has(key)) values.set(key, make(key));
    return values.get(key) as Value;
  };
}

export function convertWith(options: Record<string, boolean> = {}): Action {
  return { kind: "run-job", job: "convert", options };
}

/** `cause` is the message for all the rows that have this finding for the same reason. */
export type RowFinding = Finding & { cause?: string };

export function toFinding(rule: Rule, fault: Fault, at: Position): RowFinding {
  const { what, why = rule.why, severity = rule.severity, fix = rule.fix, action, replacement, related, cause } = fault;
  const finding: RowFinding = { code: rule.code, severity, message: `${what} ${why}`, fix, at };
  if (action) finding.action = action;
  if (cause) finding.cause = `${cause} ${why}`;
  if (replacement) finding.replacement = replacement;
  if (related) finding.related = related;
  if (fault.once) finding.once = true;
  return finding;
}

/** Users' text inside a message: short, and on one line. */
export function quote(text: string, limit = 40): string {
  const shown = JSON.stringify(text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text);
  return shown.replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
