// All checks of a folder, an adapter, a GGUF file or a Modelfile.
import type { ModelReport } from "../../contracts/check-model";
import { setOption } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import type { PromptServer } from "../../remote/prompt-server";
import type { Findings } from "../../serving/findings";
import { checkAdapter } from "./check-adapter";
import { checkEmbeddings } from "./check-embeddings";
import { checkAddedEos, checkForTransformers4, checkRivalTemplates, checkTemplate } from "./check-files";
import { checkModelfile } from "./check-modelfile";
import { checkEarlyStops, checkStops, describeStops, stopsOf } from "./check-stops";
import { type Compared, comparePrompts, compareVocabularies, nothingCompared, type Serve } from "./compare";
import {
  addedAround,
  architectureOf,
  defaultTemplate,
  type Exported,
  framed,
  type ModelFiles,
  servedPrompt,
} from "./exported";
import { commandNamed } from "./modelfile";
import type { Reference } from "./reference";
import type { Case, Training } from "./training";

export type Examined = Omit<
  ModelReport,
  "model" | "trained_as" | "num_errors" | "num_warnings" | "counts" | "problems"
>;

export async function examine(
  exported: Exported,
  reference: Reference | undefined,
  server: PromptServer | undefined,
  findings: Findings,
  control: Control,
): Promise<Examined> {
  const { kind, files, modelfile, adapter } = exported;
  const { training, rows = [] } = reference ?? {};
  const usesJinja =
    !modelfile || checkModelfile(modelfile, files, { training, rows, hasServer: server !== undefined }, findings);
  if (adapter) await checkAdapter(adapter, findings);
  const numRows = files && (await checkFiles(files, usesJinja, reference, findings));
  const stops = stopsOf(exported, server?.stopStrings);
  const ending = training?.ending(rows);
  const turnEnd = files && training && ending && checkStops(ending, training.tokenizer, stops, files, findings);
  if (files) checkEarlyStops(stops, rows, files.encoder.tokenizer, findings);
  const go = commandNamed(modelfile, "TEMPLATE");
  const jinja = files && defaultTemplate(files.spec);
  return {
    kind,
    architecture: files && architectureOf(files),
    tokenizer: files && describeTokenizer(files),
    embedding_rows: numRows,
    template: go
      ? { file: go.at.file, language: "go", source: go.value }
      : jinja && { file: jinja.file, language: "jinja", source: jinja.source },
    turn_end: turnEnd,
    stops: describeStops(stops, files?.encoder.tokenizer),
    ...(reference ? await compare(files, usesJinja, reference, server, findings, control) : nothingCompared),
  };
}

async function checkFiles(
  files: ModelFiles,
  usesJinja: boolean,
  reference: Reference | undefined,
  findings: Findings,
): Promise<number | undefined> {
  const trained = reference?.isOwn ? undefined : reference?.training;
  findings.add(...files.spec.warnings.filter(({ code }) => code !== "templates-differ"));
  if (usesJinja && defaultTemplate(files.spec)) checkTemplate(files, trained?.tokenizer, findings);
  else if (usesJinja && trained?.probes().length !== 0) {
    const effect = files.gguf
      ? "llama.cpp falls back on ChatML, and Ollama sends the bare messages"
      : "transformers and vLLM refuse to chat with it";
    findings.error("template-missing", `The model has no chat template, so ${effect}.`, templateFix(files));
  }
  checkAddedEos(files, findings);
  await checkRivalTemplates(files, findings);
  await checkForTransformers4(files, findings);
  return checkEmbeddings(files, findings);
}

const templateFix = ({ gguf }: ModelFiles): string =>
  gguf
    ? "Put training's template into the GGUF file, or start llama-server with it as its chat template file."
    : "Save training's template as chat_template.jinja in the model's folder.";

async function compare(
  files: ModelFiles | undefined,
  usesJinja: boolean,
  reference: Reference,
  server: PromptServer | undefined,
  findings: Findings,
  control: Control,
): Promise<Compared> {
  const { training, spec, isOwn, rows } = reference;
  if (!server && (isOwn || !files)) return nothingCompared;
  const served = files?.encoder.tokenizer ?? training.tokenizer;
  const sides = {
    training: training.tokenizer,
    trainingSpec: spec.tokenizer,
    served,
    servedSpec: files?.spec.tokenizer ?? spec.tokenizer,
    templateFix: server ? serverFix(server) : files ? templateFix(files) : "",
  };
  if (!isOwn && files) compareVocabularies(sides, findings);
  const cases = [...training.probes(), ...rows];
  if (cases.length === 0) {
    findings.warn(
      "prompt-not-compared",
      "Training has no chat template that takes the probes, so no prompt is compared.",
      "Give training's template.",
      setOption("template"),
    );
  }
  if (server) {
    const serve: Serve = async ({ conversation }) => {
      const answer = await server.promptOf(conversation);
      if ("refusal" in answer) return answer;
      if (answer.text === undefined) return { ids: answer.ids, text: served.decode(answer.ids) };
      // Ollama shows only the text, which it then tokenizes as llama.cpp does.
      return answer.ids ? { text: framed(answer.text, served).text, ids: answer.ids } : framed(answer.text, served);
    };
    return comparePrompts(withSystem(cases, training, server.system), serve, sides, findings, control);
  }
  if (!files) return nothingCompared;
  if (usesJinja && defaultTemplate(files.spec))
    return comparePrompts(
      cases,
      async ({ conversation }) => servedPrompt(conversation, files),
      sides,
      findings,
      control,
    );
  // With no Jinja template to run, training's own text still shows whether the tokenizers agree.
  const { bos } = addedAround(served);
  const tokenize: Serve = async ({ prompt: { text } }) =>
    framed(text.slice(text.startsWith(bos) ? bos.length : 0), served);
  await comparePrompts(cases, tokenize, sides, findings, control);
  return nothingCompared;
}

function serverFix({ runtime }: PromptServer): string {
  return runtime === "Ollama"
    ? "Create the model again from a Modelfile that gives training's prompt."
    : `Start ${runtime} with training's chat template, and with no setting that changes it.`;
}

/** Ollama adds the Modelfile's system message, which is no fault of the template. */
function withSystem(cases: Case[], training: Training, system: string | undefined): Case[] {
  return cases.map((given) => {
    const { conversation } = given;
    if (!system || conversation.messages[0].role === "system") return given;
    const prompt = training.promptOf({
      ...conversation,
      messages: [{ role: "system", content: system }, ...conversation.messages],
    });
    return { ...given, prompt: prompt ?? given.prompt };
  });
}

function describeTokenizer({ spec, encoder: { tokenizer }, gguf }: ModelFiles): ModelReport["tokenizer"] {
  const { family, gguf: own } = spec.tokenizer.description;
  const kinds = {
    "byte-level": "Byte-level BPE",
    wordpiece: "WordPiece",
    sentencepiece: "SentencePiece",
    other: own?.model === "llama" ? "SentencePiece" : "Pieces of text",
  };
  const named = Object.entries(tokenizer.config.specialTokens).flatMap(([name, token]) => {
    const id = tokenizer.tokenToId(token);
    return id === undefined ? [] : [[name, { id, token }]];
  });
  return {
    description: kinds[family] + (own?.model === "gpt2" ? `, split as ${own.pre ?? "default"}` : ""),
    vocab_size: tokenizer.info.vocab_size,
    adds_bos: gguf !== undefined && addedAround(tokenizer).bos !== "",
    named: Object.fromEntries(named),
  };
}
