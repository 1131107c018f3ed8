// axolotl's instruction prompts and DPO formats, read from its Python source.
import { InputError } from "../../../contracts/errors";
import type { TrainerFiles } from "../profile";
import type { PythonScope, PythonValue } from "../python-source";
import type { PairPart, PairPrompt, Prompt } from "./settings";

interface PromptType extends Pick<Prompt, "columns" | "optional"> {
  /** The class that holds the text. It stands in `module` or in prompters.py. */
  prompter: string;
  module?: string;
  /** A value of `PromptStyle`. */
  style: string;
  /** The class whose `parse_instruction_fields` puts words before the answer. */
  prefixedBy?: string;
}

const ALPACA: Pick<Prompt, "columns" | "optional"> = {
  columns: { instruction: "instruction", input: "input", output: "output" },
  optional: ["input"],
};
const WITH_SYSTEM = { ...ALPACA, columns: { ...ALPACA.columns, system: "system" }, prompter: "SystemDataPrompter" };
const columns = (instruction: string, output: string, others = {}): Pick<Prompt, "columns" | "optional"> => ({
  columns: { instruction, output, ...others },
  optional: [],
});
const ORCA = {
  ...columns("question", "response", { system: "system_prompt" }),
  prompter: "OpenOrcaSystemDataPrompter",
};

/** Written `NAME` or `NAME:STYLE`. */
const STYLED = new Map<string, Omit<PromptType, "style">>([
  ["alpaca", { ...ALPACA, prompter: "AlpacaPrompter" }],
  ["gpteacher", { ...ALPACA, columns: { ...ALPACA.columns, output: "response" }, prompter: "GPTeacherPrompter" }],
  ["oasst", { ...columns("INSTRUCTION", "RESPONSE"), prompter: "AlpacaPrompter" }],
  ["summarizetldr", { ...columns("article", "summary"), prompter: "SummarizeTLDRPrompter" }],
  [
    "jeopardy",
    {
      ...columns("question", "answer", { input: "category" }),
      prompter: "JeopardyPrompter",
      prefixedBy: "JeopardyPromptTokenizingStrategy",
    },
  ],
]);

/** Written `MODULE` or `MODULE.FUNCTION`. */
const LOADED = new Map<string, PromptType>([
  ["alpaca_instruct", { ...ALPACA, prompter: "AlpacaPrompter", style: "instruct" }],
  ["alpaca_instruct.load_no_prompt", { ...ALPACA, prompter: "UnpromptedPrompter", style: "instruct" }],
  ["alpaca_chat", { ...ALPACA, prompter: "AlpacaPrompter", style: "chat" }],
  ["alpaca_chat.load_no_prompt", { ...ALPACA, prompter: "UnpromptedPrompter", style: "chat" }],
  ["alpaca_chat.load_concise", { ...ALPACA, prompter: "AlpacaConcisePrompter", style: "chat" }],
  ["alpaca_chat.load_qa", { ...columns("question", "answer"), prompter: "AlpacaChatPrompter", style: "chat" }],
  [
    "alpaca_chat.load_camel_ai",
    { ...columns("message_1", "message_2"), prompter: "AlpacaChatPrompter", style: "chat" },
  ],
  ["alpaca_w_system", { ...WITH_SYSTEM, style: "chat" }],
  ["alpaca_w_system.load_chat", { ...WITH_SYSTEM, style: "chat" }],
  ["alpaca_w_system.load_instruct", { ...WITH_SYSTEM, style: "instruct" }],
  ["alpaca_w_system.load_open_orca", { ...ORCA, style: "instruct" }],
  ["alpaca_w_system.load_open_orca_chatml", { ...ORCA, style: "chatml" }],
]);

export function promptTypeOf(type: string): PromptType | undefined {
  const loaded = LOADED.get(type);
  if (loaded) return { ...loaded, module: `prompt_strategies/${type.split(".")[0]}.py` };
  const [name, style] = type.split(":");
  const styled = STYLED.get(name);
  return styled && { ...styled, style: style || "instruct" };
}

export const isPairPromptType = (type: string): boolean => /^(chatml|llama3)\.\w+$/.test(type);

async function readModule(files: TrainerFiles, path: string): Promise<PythonScope> {
  const source = await files.read(path);
  if (!source) throw unreadable(files, path);
  return (await import("../python-source")).readPython(source.text);
}

function unreadable(files: TrainerFiles, what: string): InputError {
  return new InputError({
    code: "trainer-files-unread",
    message: `Tokenloom cannot read ${what} in this copy of axolotl.`,
    fix: "Use a release of axolotl, or write the prompt into the config as the dataset's type.",
    at: { file: files.location },
  });
}

const textOf = (value: PythonValue | undefined): string | undefined =>
  value?.kind === "constant" && typeof value.value === "string" ? value.value : undefined;

/** Gives nothing for a style that the prompter does not have. */
export async function readPrompt(files: TrainerFiles, type: PromptType): Promise<Prompt | undefined> {
  const paths = ["prompters.py", ...(type.module ? [type.module] : [])];
  const modules = await Promise.all(paths.map((path) => readModule(files, path)));
  const classes = new Map(modules.flatMap(({ definitions }) => [...definitions]));
  const lineage: PythonScope[] = [];
  for (let scope = classes.get(type.prompter); scope && !lineage.includes(scope); scope = classes.get(scope.bases[0]))
    lineage.push(scope);

  const member = classes.get("PromptStyle")?.assignments.find(({ value }) => textOf(value) === type.style)?.target;
  const method = lineage.map(({ definitions }) => definitions.get("match_prompt_style")).find(Boolean);
  if (!method) throw unreadable(files, type.prompter);
  const inStyle = method.assignments.filter(
    ({ condition }) => condition === undefined || condition.endsWith(`== PromptStyle.${member}.value`),
  );
  if (inStyle.length === 0) return undefined;
  // What the method sets beats the class, and a class beats its bases.
  const values = new Map(
    [...lineage.toReversed().flatMap(({ assignments }) => assignments), ...inStyle].map(({ target, value }) => [
      target.replace(/^self\./, ""),
      textOf(value),
    ]),
  );
  const attribute = (name: string): string => {
    const text = values.get(name);
    if (text === undefined) throw unreadable(files, `${type.prompter}.${name}`);
    return text;
  };
  return {
    columns: type.columns,
    optional: type.optional,
    format: attribute("turn_format"),
    noInputFormat: attribute("turn_no_input_format"),
    systemFormat: attribute("system_format"),
    system: attribute("system_prompt"),
    noInputSystem: attribute("system_no_input_prompt"),
    outputPrefix: type.prefixedBy ? await readOutputPrefix(files, type.prefixedBy, type) : "",
  };
}

async function readOutputPrefix(files: TrainerFiles, strategy: string, type: PromptType): Promise<string> {
  const { definitions } = await readModule(files, "prompt_tokenizers.py");
  const strings = definitions.get(strategy)?.strings().map(textOf) ?? [];
  const [prefix, ...others] = strings.filter((text) => !Object.values(type.columns).includes(text ?? ""));
  if (prefix === undefined || others.length > 0) throw unreadable(files, strategy);
  return prefix;
}

/** Gives nothing for a function that the module does not have. */
export async function readPairPrompt(files: TrainerFiles, type: string): Promise<PairPrompt | undefined> {
  const [module, name] = type.split(".");
  const loader = (await readModule(files, `prompt_strategies/dpo/${module}.py`)).definitions.get(name);
  if (!loader) return undefined;
  const assignments = loader.definitions.get("transform_fn")?.assignments ?? [];
  const refuse = (): never => {
    throw unreadable(files, type);
  };
  // A subscript is a literal, or a variable that is set to the first of several columns that the row has.
  const partOf = (source: string): PairPart => {
    if (!/^sample(\[[^\]]+\])+$/.test(source)) refuse();
    const [first, ...steps] = source.slice("sample[".length, -1).split("][");
    const unquoted = (step: string): string => /^["'](\w+)["']$/.exec(step)?.[1] ?? refuse();
    const candidates = assignments.filter(({ target }) => target === first);
    return {
      columns: candidates.length > 0 ? candidates.map(({ value }) => textOf(value) ?? refuse()) : [unquoted(first)],
      steps: steps.map((step) => (/^\d+$/.test(step) ? Number(step) : unquoted(step))),
    };
  };
  const partsOf = (column: string, isForSystem = false): PairPart[] | undefined => {
    const value = assignments.find(
      ({ target, condition = "" }) => target === `sample["${column}"]` && condition.includes("system") === isForSystem,
    )?.value;
    if (!value) return undefined;
    if (value.kind !== "f-string") return refuse();
    return value.parts.map((part) => (typeof part === "string" ? part : partOf(part.field)));
  };
  return {
    withSystem: partsOf("prompt", true),
    prompt: partsOf("prompt") ?? refuse(),
    chosen: partsOf("chosen") ?? refuse(),
    rejected: partsOf("rejected") ?? refuse(),
  };
}

/** The words of the chatml template that `default_system_message` replaces. */
export async function readReplacedSystemMessage(files: TrainerFiles): Promise<string> {
  const loader = (await readModule(files, "loaders/tokenizer.py")).definitions.get("load_tokenizer");
  const call = loader?.assignments.find(({ condition }) => condition?.includes("default_system_message"))?.value;
  const text = call?.kind === "call" ? textOf(call.args[0]) : undefined;
  if (text === undefined) throw unreadable(files, "what default_system_message replaces");
  return text;
}
