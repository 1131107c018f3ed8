// Which template Ollama will use, and what can be said of a Go template without running it.
import { setOption } from "../../contracts/errors";
import { contentText } from "../../core/records/content";
import { isGguf, readGgufHeader, textIn } from "../../io/gguf";
import { type Findings, quote } from "../../serving/findings";
import { checkMarkers, markersIn } from "./check-files";
import { addedAround, architectureOf, defaultTemplate, type ModelFiles } from "./exported";
import { goTemplateOf, turnTextsOf } from "./go-template";
import { commandNamed, type Modelfile, pathOf } from "./modelfile";
import { chatOf, ONE_TURN } from "./probes";
import { type Case, isMarker, type Training } from "./training";

/** For these, Ollama's own code makes the prompt. */
export const BUILT_IN_RENDERERS = /^(gemma4|laguna|nemotron_h.*|gpt-?oss)$/;

/** Ollama takes a Jinja template for one that it knows if they are under 100 edits apart, which needs such a length. */
const KNOWN_LENGTHS = [
  [97, 914],
  [942, 1303],
  [1433, 1631],
  [1743, 1941],
  [4515, 4713],
];

const WRITE = ["Write a Modelfile that gives training's prompt.", setOption("writeModelfile")] as const;
const ASK = ["Run it, and ask the server.", setOption("server")] as const;

export interface ModelfileReference {
  training?: Training;
  rows: Case[];
  /** The server is asked, so nothing need be guessed. */
  hasServer: boolean;
}

/** Gives whether Ollama makes the prompt from the model's own Jinja template, in its recent versions. */
export function checkModelfile(
  modelfile: Modelfile,
  files: ModelFiles | undefined,
  reference: ModelfileReference,
  findings: Findings,
): boolean {
  const [from, template, renderer] = ["FROM", "TEMPLATE", "RENDERER"].map((name) => commandNamed(modelfile, name));
  checkSystem(modelfile, reference, findings);
  if (!files) {
    const message = `${quote(from?.value ?? "")} is a model in Ollama's own store, so its tokenizer, template and stop tokens were not read.`;
    findings
      .at(from?.at ?? { file: modelfile.file })
      .warn("model-not-read", message, "Name its GGUF file in FROM, or ask the server.", setOption("server"));
  } else checkGgufAdapter(modelfile, files, findings);
  const architecture = (files && architectureOf(files)) ?? "";
  if (renderer || BUILT_IN_RENDERERS.test(architecture)) {
    const message = `Ollama makes the prompt with its built-in renderer for ${renderer?.value ?? architecture}, and uses no template.`;
    if (!reference.hasServer) findings.warn("template-replaced", message, ...ASK);
    return false;
  }
  if (template) checkGoTemplate(template.value, files, reference, findings.at(template.at));
  else if (files && !reference.hasServer) warnOfNoTemplate(files, findings);
  return !template;
}

function warnOfNoTemplate({ spec }: ModelFiles, findings: Findings): void {
  const jinja = defaultTemplate(spec)?.source;
  if (jinja === undefined) return;
  const length = [...jinja].length;
  const bare = "sends the bare messages, with no role markers. Any prompts compared here are those of later versions";
  if (KNOWN_LENGTHS.some(([least, most]) => length >= least && length <= most)) {
    const message = `There is no TEMPLATE. If the model's chat template resembles one that Ollama knows, it uses a template and stop strings of its own. If not, Ollama before 0.30 ${bare}.`;
    findings.warn("template-replaced", message, ...WRITE);
  } else {
    findings.warn(
      "template-missing",
      `There is no TEMPLATE, and Ollama does not know the model's chat template. Before 0.30 it ${bare}.`,
      ...WRITE,
    );
  }
}

function checkGoTemplate(
  source: string,
  files: ModelFiles | undefined,
  { training, hasServer }: ModelfileReference,
  findings: Findings,
): void {
  if (source.includes("{%")) {
    findings.error("template-differs", "TEMPLATE is written in Jinja, and Ollama reads it as a Go template.", ...WRITE);
    return;
  }
  if (/^\s*(\{\{-?\s*\.Prompt\s*-?\}\})?\s*$/.test(source)) {
    findings.error("template-missing", "TEMPLATE sends the bare messages, with no role markers.", ...WRITE);
    return;
  }
  if (source.includes("\r\n")) {
    findings.error(
      "template-differs",
      "TEMPLATE has Windows line endings, and Ollama puts them into every prompt.",
      "Save the Modelfile with LF line endings.",
    );
  }
  const bos = files ? addedAround(files.encoder.tokenizer).bos : "";
  if (
    bos &&
    source
      .replace(/\{\{.*?\}\}/gs, "")
      .trimStart()
      .startsWith(bos)
  ) {
    findings.error(
      "double-bos",
      `TEMPLATE starts with ${quote(bos)}, and Ollama adds another.`,
      "Take it out of TEMPLATE.",
    );
  }
  if (files) checkMarkers(source, files, training?.tokenizer, findings);
  if (hasServer) return;
  const texts = training && turnTextsOf(training);
  const jinja = (files && defaultTemplate(files.spec)?.source) ?? "";
  if (/tools|tool_call|<think>/.test(jinja) && !source.includes(".Tools")) {
    const message =
      "From 0.30 on, Ollama prefers the model's own chat template to TEMPLATE, since that has tools or reasoning.";
    findings.note("template-replaced", message, "To keep TEMPLATE, start Ollama with OLLAMA_GO_TEMPLATE=1.");
  }
  if (texts && source === goTemplateOf(texts, bos)) return;
  const isToken = (marker: string): boolean =>
    training !== undefined && isMarker(training.tokenizer, training.tokenizer.tokenToId(marker) ?? -1);
  const lacking = markersIn(training?.promptOf(ONE_TURN)?.text ?? "").filter(
    (marker) =>
      isToken(marker) &&
      !source.includes(marker) &&
      marker !== (files ? bos : training?.tokenizer.config.specialTokens.bos_token),
  );
  if (lacking.length > 0)
    findings.error(
      "template-differs",
      `TEMPLATE never writes ${lacking.map(quote).join(", ")}, which training's prompts hold.`,
      ...WRITE,
    );
  else
    findings.warn(
      "prompt-not-compared",
      "TEMPLATE is a Go template, so only the server can show the prompts that it makes.",
      ...ASK,
    );
}

function checkSystem(modelfile: Modelfile, { training, rows }: ModelfileReference, findings: Findings): void {
  const system = commandNamed(modelfile, "SYSTEM");
  const trained = rows.map(
    ({
      conversation: {
        messages: [first],
      },
    }) => (first.role === "system" ? contentText(first) : undefined),
  );
  if (!system) {
    if (trained[0] === undefined || trained.some((text) => text !== trained[0])) return;
    const message = `Every row has the system message ${quote(trained[0])}, and the Modelfile has no SYSTEM.`;
    findings.warn("system-differs", message, "Add it as SYSTEM, or send it with each request.");
    return;
  }
  const withSystem = chatOf({ role: "system", content: system.value }, ...ONE_TURN.messages);
  const isDefault = training?.promptOf(withSystem)?.text === training?.promptOf(ONE_TURN)?.text;
  if (isDefault || trained.some((text) => text?.trim() === system.value.trim())) return;
  const message = `Ollama starts each conversation with the system message ${quote(system.value)}`;
  if (rows.length > 0)
    findings
      .at(system.at)
      .error(
        "system-differs",
        `${message}, which none of the compared rows has.`,
        "Use the rows' own, or take SYSTEM out.",
      );
  else
    findings
      .at(system.at)
      .warn(
        "system-differs",
        `${message}, which training's template does not write itself.`,
        "Give the training data, to see whether its rows have it.",
        setOption("data"),
      );
}

function checkGgufAdapter(modelfile: Modelfile, files: ModelFiles, findings: Findings): void {
  const adapter = commandNamed(modelfile, "ADAPTER");
  if (!adapter || !files.gguf || !isGguf(pathOf(adapter))) return;
  const [own, base] = [textIn(readGgufHeader(pathOf(adapter)), "general.architecture"), architectureOf(files)];
  if (own === base) return;
  findings
    .at(adapter.at)
    .error(
      "adapter-base-differs",
      `The adapter is for the architecture ${own}, and FROM is ${base}.`,
      "Name the model that it was trained on in FROM.",
    );
}
