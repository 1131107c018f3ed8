// What axolotl's config comes to, as plain data.
import type { Position, Problem } from "../../../contracts/problem";
import type { JsonObject } from "../../../json/value";
import type { TemplateSource } from "../../encode/spec";

export const END_CHOICES = ["turn", "all", "last", "none"] as const;
/** After which turns an end token is trained. */
export type EndChoice = (typeof END_CHOICES)[number];

export interface Settings {
  isDpo: boolean;
  sequenceLength: number;
  minLength: number;
  onLongRow: "drop" | "truncate" | "raise";
  trainOnInputs: boolean;
  packs: boolean;
  eotTokens?: string[];
  eotTokensAt?: Position;
  templateVariables?: JsonObject;
  /** axolotl never looks for a first system turn if the model's name holds "mistral". */
  skipsFirstSystemTurn: boolean;
  /** The template of datasets that name none, or why there is none to use. */
  template: TemplateSource[] | Problem;
  /** Those that datasets name, by `templateKey`. */
  datasetTemplates: Record<string, TemplateSource[]>;
  /** By dataset type. A problem is raised only for a dataset that turns out to need the prompt. */
  prompts: Record<string, Prompt | Problem>;
  pairPrompts: Record<string, PairPrompt>;
  /** For rows that no dataset of the config names. */
  otherRows: DatasetSettings;
}

export interface DatasetSettings {
  /** Nothing where the config has none. */
  type?: string;
  /** With no path, the dataset stands for the user's own DATA, and what it leaves open is taken from the rows' shape. */
  hasPath: boolean;
  template?: TemplateChoice;
  chat: ChatSettings;
  /** The column of `completion`. */
  textColumn?: string;
  chosenColumn?: string;
  rejectedColumn?: string;
  /** A `type` that is a mapping. */
  prompt?: Prompt;
  pairFormats?: PairFormats;
}

export interface TemplateChoice {
  name: string;
  jinja?: string;
}

export const templateKey = ({ name, jinja }: TemplateChoice): string => (name === "jinja" ? `jinja ${jinja}` : name);

export interface ChatSettings {
  messagesColumn?: string;
  /** The key that the template sees, and the row's key that it is read from. */
  mappings: [string, string][];
  /** A role of the rows, and the role that it becomes. */
  roles?: [string, string][];
  rolesToTrain: string[];
  trainOnEos: EndChoice;
  trainOnEot: EndChoice;
  trainingKey?: string;
  trainingDetailKey?: string;
  thinkingKey: string;
  splitsThinking: boolean;
  dropsSystemTurn: boolean;
}

/** An instruction prompt. Its formats are for Python's `str.format`. */
export interface Prompt {
  columns: { instruction: string; input?: string; output: string; system?: string };
  /** The parts that a dataset may have no column for. */
  optional: ("input" | "output" | "system")[];
  format: string;
  noInputFormat: string;
  systemFormat: string;
  system: string;
  noInputSystem: string;
  outputPrefix: string;
}

/** A DPO `type` that is a mapping. */
export type PairFormats = Record<"prompt" | "chosen" | "rejected", { column: string; format: string }> & {
  systemColumn: string;
};

/** Text, or a value of the row: that of the first of `columns` that there is, and then the `steps` into it. */
export type PairPart = string | { columns: string[]; steps: (string | number)[] };

/** One of the DPO types that axolotl writes as f-strings. */
export interface PairPrompt {
  withSystem?: PairPart[];
  prompt: PairPart[];
  chosen: PairPart[];
  rejected: PairPart[];
}
