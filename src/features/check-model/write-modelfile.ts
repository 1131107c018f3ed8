// A Modelfile with which Ollama makes training's prompt.
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { describePosition, InputError, setOption } from "../../contracts/errors";
import type { Action } from "../../contracts/problem";
import { contentText } from "../../core/records/content";
import { type Findings, quote } from "../../serving/findings";
import { BUILT_IN_RENDERERS } from "./check-modelfile";
import { addedAround, architectureOf, type Exported } from "./exported";
import { goTemplateOf, renderTurns, turnTextsOf } from "./go-template";
import { commandsNamed, pathOf } from "./modelfile";
import { chatOf } from "./probes";
import type { Case, Training } from "./training";

const REPLACED = ["FROM", "ADAPTER", "TEMPLATE", "RENDERER", "PARAMETER stop"];

export interface ModelfileSource {
  exported: Exported;
  training: Training;
  /** The same on another day. */
  laterTraining: Training;
  cases: Case[];
  /** What ends a reply. */
  stop?: string;
}

/** Throws where no Go template of fixed texts gives training's prompts. */
export function modelfileText(
  path: string,
  { exported, training, laterTraining, cases, stop }: ModelfileSource,
  findings: Findings,
): string {
  const { files, modelfile, kind } = exported;
  const refusal = (cause: string, fix: string, action?: Action): InputError =>
    new InputError({
      code: "modelfile-not-written",
      message: `No Modelfile can give training's prompt: ${cause}.`,
      fix,
      action,
      at: { file: path },
    });
  const serveOtherwise = "Serve the model with llama.cpp or with Ollama 0.30 or later, which run its Jinja template.";
  if (!files || kind === "adapter" || !(files.gguf || files.spec.tokenizer.folder === files.path))
    throw refusal("FROM needs a whole model on this machine", "Convert the model to GGUF, and check that file.");
  if (BUILT_IN_RENDERERS.test(architectureOf(files) ?? ""))
    throw refusal(
      `Ollama uses no TEMPLATE for the architecture ${architectureOf(files)}`,
      "Ask the server whether its own renderer agrees.",
      setOption("server"),
    );
  const texts = turnTextsOf(training);
  if (!texts && !training.encoder.hasTemplate && !training.encoder.trainer)
    throw refusal(
      "there is no chat template to follow",
      "Say what the model was trained with.",
      setOption("trainedAs"),
    );
  if (!texts) throw refusal("training's template does not write each turn once", serveOtherwise);
  if (JSON.stringify(texts) !== JSON.stringify(turnTextsOf(laterTraining)))
    throw refusal(
      "training's template writes today's date",
      `${serveOtherwise} Or fix the date, as the template's variable.`,
      setOption("variables"),
    );
  const { bos } = addedAround(files.encoder.tokenizer);
  if (!texts.start.startsWith(bos) || !(texts.system?.[0] ?? bos).startsWith(bos))
    throw refusal(
      `Ollama puts ${quote(bos)} first, and training does not`,
      "Set tokenizer.ggml.add_bos_token to false in the GGUF file.",
    );
  const isKept = ({ conversation, prompt }: Case): boolean => {
    const trimmed = chatOf(
      ...conversation.messages.map((message) => ({ ...message, content: contentText(message).trim() })),
    );
    return [conversation, trimmed].some((each) => renderTurns(texts, each) === prompt.text);
  };
  const lost = cases.filter((given) => !isKept(given));
  const needed = lost.find(({ isOptional }) => !isOptional);
  if (needed)
    throw refusal(
      `for ${needed.at ? describePosition(needed.at) : `the probe "${needed.name}"`}, training writes more than fixed text between the turns`,
      serveOtherwise,
    );

  const here = findings.at({ file: path });
  if (lost.length > 0)
    here.warn(
      "modelfile-incomplete",
      `The Modelfile leaves out ${lost.map(({ name }) => name).join(" and ")}, which training's template can write.`,
      `If you need that: ${serveOtherwise}`,
    );
  const spaced = chatOf({ role: "user", content: " Wool " });
  if (training.promptOf(spaced)?.text !== renderTurns(texts, spaced))
    here.note(
      "modelfile-incomplete",
      "Training's template trims the white space around a message, and a Go template cannot.",
      "Trim messages before you send them.",
    );

  const pathFromHere = (target: string): string => {
    const way = relative(dirname(resolve(path)), resolve(target));
    return (isAbsolute(way) || way.startsWith(`..${sep}`) ? way : `./${way}`).replaceAll(sep, "/");
  };
  const sources = modelfile
    ? ["FROM", "ADAPTER"]
        .flatMap((name) => commandsNamed(modelfile, name))
        .map((command) => `${command.name} ${pathFromHere(pathOf(command))}`)
    : [`FROM ${pathFromHere(files.path)}`];
  return [
    ...sources,
    `TEMPLATE """${goTemplateOf(texts, bos)}"""`,
    ...(stop ? [`PARAMETER stop "${stop}"`] : []),
    ...(modelfile?.commands.filter(({ name }) => !REPLACED.includes(name)).map(({ text }) => text) ?? []),
    "",
  ].join("\n");
}
