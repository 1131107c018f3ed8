// What a trainer's profile is. `datasets` and `plan` run once and give plain data; `start` runs in each thread.
import type { Position, Problem } from "../../contracts/problem";
import type { Json, JsonObject } from "../../json/value";
import type { EncodeOptions, Encoder, TrainerOutcome } from "../encode/encoder";
import type { TemplateSource, TrainerPlan } from "../encode/spec";
import type { Conversation, DataRecord, Message } from "../records/record";
import type { Shape } from "../records/shape";
import type { ChatOptions, ChatRendering } from "../templates/chat";
import type { Tokenizer } from "../tokenizer/tokenizer";
import type { Section } from "./config";

/** `Settings` and `DatasetSettings` are plain JSON: they cross threads, and are hashed into the model's fingerprint. */
export interface Profile<Settings = unknown, DatasetSettings = unknown> {
  /** Its folder in site-packages, its name for pip, and the version that the peers suite compares with. */
  package: { folder: string; distribution: string; testedVersion: string };
  /** The keys that `--tokenizer` and `--max-length` replace. The first of `tokenizer` that is set beats `model`. */
  keys: { model: string; maxLength: string; tokenizer?: string[] };
  /** The keys that a flag stands for. A flag that is not here is refused. */
  flags: Partial<Record<"trainOn=all" | "trainOn=last" | "overflow=left" | "overflow=drop", JsonObject>>;
  /** Whether a top-level key cannot change rows, ids or labels. Any other that nothing has read is unfollowed. */
  isHarmless(key: string): boolean;
  /** The config's training sets, in order. It needs no tokenizer. A dataset that is not found has a `problem`. */
  datasets(context: ConfigContext): Promise<TrainerDataset<DatasetSettings>[]>;
  /** Throws `InputError` for a config that the trainer refuses, or that cannot be followed at all. */
  plan(context: PlanContext<DatasetSettings>): Promise<Plan<Settings>>;
  /** The function that it gives is called once for each dataset. Rows that no config names have no settings. */
  start(settings: Settings, context: StartContext): (dataset: DatasetSettings | undefined, shape: Shape) => RowEncoder;
  /**
   * For rows of plain turns: each text that the profile's own code looks for in a content, beside added tokens, and
   * the shortest row that it keeps. Nothing if it may treat other contents unlike `messages`. See ./outline.ts.
   */
  plainRows(
    settings: Settings,
    context: StartContext,
    messages: Message[],
  ): { needles: string[]; minLength?: number } | undefined;
  /** With `Plan.selectsRows`: how often each row of each dataset is in the training set. Counts are after `maxRows`. */
  timesTrained?(settings: Settings, numRows: number[]): Uint32Array[];
}

export const defineProfile = <Settings, DatasetSettings>(
  profile: Profile<Settings, DatasetSettings>,
): Profile<Settings, DatasetSettings> => profile;

export interface TextFile {
  text: string;
  /** For problems. */
  file: string;
}

/** The installed trainer. Paths count from its package's folder, with forward slashes: `data/template.py`. */
export interface TrainerFiles {
  version?: string;
  /** The package's folder, or the wheel. */
  location: string;
  read(path: string): Promise<TextFile | undefined>;
  /** The names in a folder, sorted. */
  list(folder: string): Promise<string[]>;
}

/** Every file goes through it, so that a change of one is noticed. */
export interface ConfigContext {
  /** The YAML with `--trainer-set` and the flags laid over it. It is empty but for those if there is no file. */
  config: Section;
  /** A path of the config, tried from the working folder, then the config's and those above it. Nothing if none exists. */
  locate(path: string): string | undefined;
  readText(path: string): Promise<TextFile | undefined>;
  /** Throws an `InputError` that says how to get them. `need` completes "Tokenloom reads … from its files". */
  files(need: string): Promise<TrainerFiles>;
  warn(problem: Problem): void;
}

export interface PlanContext<DatasetSettings = unknown> extends ConfigContext {
  /** Those that will be read: with DATA, the one whose settings it takes, or none. */
  datasets: TrainerDataset<DatasetSettings>[];
  /** The model's own, before `Plan.tokens`. */
  tokenizer: Tokenizer;
  /** The class that today's `AutoTokenizer` builds it with, for `TokenEdits.rebuildAs`. */
  tokenizerClass?: string;
  /** The model's name or path, as the config or the flag gives it. */
  modelName: string;
  /** A file beside the tokenizer, such as `config.json`. */
  readModelFile(name: string): Promise<TextFile | undefined>;
  /** The model's chat templates, or those of `--template`, which beats the config's choice. */
  templates: TemplateSource[];
  isTemplateGiven: boolean;
  /** Loads the chat templates of another model: a path or a Hub id. */
  templatesOf(model: string): Promise<TemplateSource[]>;
  tokenizerOf(model: string): Promise<Tokenizer>;
  /** The rows of a dataset, or of DATA. There are none if it cannot be read, or comes through a pipe. */
  rows(dataset?: TrainerDataset<DatasetSettings>): AsyncIterable<Json>;
}

export interface TrainerDataset<DatasetSettings = unknown> {
  /** As the config names it. */
  name: string;
  /** As DATA: a path that `locate` gave, a URL or `hf://datasets/OWNER/NAME`. */
  data: string;
  config?: string;
  /** It may end in a slice, as in `train[:10%]`. */
  split?: string;
  /** Only the first rows are read. */
  maxRows?: number;
  /** As `--map`, for Tokenloom's own reading of the rows, which gives content lengths and checks. */
  map?: Record<string, string>;
  at: Position;
  /** Why it cannot be read. It stops only a job that needs this dataset. */
  problem?: Problem;
  settings: DatasetSettings;
}

export interface TokenEdits {
  /** Added in this order, as by transformers' `add_tokens`. One that the vocabulary has keeps its id. */
  add?: { content: string; special: boolean; normalized?: boolean }[];
  /** `eos_token` and its kin. One that is no added token yet is added, after `add`. */
  named?: Record<string, string>;
  /** The class that its transformers builds, such as `LlamaTokenizer`, if that is to beat the `tokenizer.json`. */
  rebuildAs?: string;
}

export interface Plan<Settings> extends TrainerPlan {
  settings: Settings;
  /** The Jinja templates that it trains with, if not the model's. */
  templates?: TemplateSource[];
  tokens?: TokenEdits;
  /** Its text holds the date by another way than a template's `strftime_now`. */
  usesDate?: boolean;
  /** It holds rows out or repeats them: see `Profile.timesTrained`. */
  selectsRows?: boolean;
}

export interface ChatTemplate {
  /** With the special tokens and `--var` among the variables. If the template raises, the row fails. */
  render(conversation: Omit<Conversation, "kind">, options?: ChatOptions): ChatRendering;
}

export interface StartContext {
  /** After `Plan.tokens`. */
  tokenizer: Tokenizer;
  /** Picks among the templates as transformers does. By default they are the plan's, or else the model's. */
  chatTemplate(templates?: TemplateSource[]): ChatTemplate;
  /** Tokenloom's own rules, with the plan's templates and tokens. */
  plain: Encoder;
  nowInMs: number;
}

export interface TrainerRow {
  /** The row as the file has it. It must not be changed. */
  value: JsonObject;
  /** Tokenloom's own lenient reading, if it has one. */
  record?: DataRecord;
}

/** It may throw `RowFailure`: see `crash`. Each side must say what is `kept`: see `keepFirst`. */
export type RowEncoder = (row: TrainerRow, options: EncodeOptions) => TrainerOutcome;
