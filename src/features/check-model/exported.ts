// An exported model's files, and the prompt that its runtime makes from them.
import { existsSync } from "node:fs";
import type { ModelReport } from "../../contracts/check-model";
import { InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import { createEncoder } from "../../core/encode/create";
import type { Encoder } from "../../core/encode/encoder";
import type { EncoderSpec } from "../../core/encode/spec";
import type { Conversation } from "../../core/records/record";
import { applyFrame } from "../../core/tokenizer/frame";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { badGguf, type GgufHeader, ggufParts, isGguf, readGgufHeader, textIn } from "../../io/gguf";
import { type Adapter, adapterIn } from "../../model/adapter";
import type { LoadContext } from "../../model/kept";
import { loadModel } from "../../model/load";
import { fetchModel } from "../../model/load-tokenizer";
import { type Command, commandNamed, commandsNamed, type Modelfile, pathOf, readModelfile } from "./modelfile";

export interface Prompt {
  /** With any token that the runtime adds. */
  text: string;
  ids: number[];
}

/** A folder or a GGUF file. */
export interface ModelFiles {
  path: string;
  spec: EncoderSpec;
  encoder: Encoder;
  /** Those of all its parts. */
  gguf?: GgufHeader[];
}

export interface Exported {
  kind: Exclude<ModelReport["kind"], "bundle">;
  /** Absent for a Modelfile whose FROM names a model that only Ollama has. */
  files?: ModelFiles;
  modelfile?: Modelfile;
  adapter?: Adapter & { own: ModelFiles; baseFiles?: ModelFiles; baseFailure?: Problem };
}

export async function openFiles(path: string, context: LoadContext): Promise<ModelFiles> {
  // Its warnings become findings.
  const spec = await loadModel(
    { tokenizer: path, trainOn: "assistant", convertsPieces: true },
    { ...context, warn() {} },
  );
  const { description, file } = spec.tokenizer;
  const parts = description.gguf && file ? ggufParts(file) : undefined;
  const missing = parts?.find((part) => !existsSync(part));
  if (missing) throw badGguf(missing, "This part of the model is missing.", "Put all its parts in one folder.");
  context.reads(parts ?? []);
  return {
    path: parts?.[0] ?? path,
    spec,
    encoder: await createEncoder(spec),
    gguf: parts?.map((part) => readGgufHeader(part)),
  };
}

export async function openExported(model: string, context: LoadContext): Promise<Exported> {
  const modelfile = isGguf(model) ? undefined : await readModelfile(model);
  if (modelfile) return openModelfile(modelfile, context);
  const files = await openFiles(model, context);
  if (files.gguf) return { kind: "gguf", files };
  const adapter = await openAdapter(model, files, context);
  return { kind: adapter ? "adapter" : "folder", files, adapter };
}

async function openAdapter(
  source: string,
  own: ModelFiles,
  context: LoadContext,
  base?: ModelFiles,
): Promise<Exported["adapter"]> {
  const adapter = await adapterIn((await fetchModel(source, context)).folder, (path) => path);
  if (!adapter) return undefined;
  context.reads([adapter.file]);
  if (base || adapter.base === undefined) return { ...adapter, own, baseFiles: base };
  try {
    return { ...adapter, own, baseFiles: await openFiles(adapter.base, context) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...adapter, own, baseFailure: error.problem };
  }
}

function existingPath(command: Command): string {
  const path = pathOf(command);
  if (existsSync(path)) return path;
  const [message, fix] = [
    `${command.name} names ${path}, which does not exist.`,
    "A relative path starts at the Modelfile's folder.",
  ];
  throw new InputError({ code: "bad-modelfile", message, fix, at: command.at });
}

async function openModelfile(modelfile: Modelfile, context: LoadContext): Promise<Exported> {
  context.reads([modelfile.file]);
  // A second FROM is a projector for images.
  const isProjector = (path: string): boolean =>
    isGguf(path) && textIn(readGgufHeader(path), "general.architecture") === "clip";
  const paths = commandsNamed(modelfile, "FROM")
    .filter((from) => existsSync(pathOf(from)) || /^([.~/\\]|\w:[/\\])|\.gguf$/i.test(from.value))
    .map(existingPath);
  const path = paths.length > 1 ? paths.find((each) => !isProjector(each)) : paths[0];
  const files = path === undefined ? undefined : await openFiles(path, context);
  const named = commandNamed(modelfile, "ADAPTER");
  const adapterPath = named && existingPath(named);
  if (adapterPath === undefined || !files || !existsSync(`${adapterPath}/tokenizer_config.json`))
    return { kind: "modelfile", files, modelfile };
  const adapter = await openAdapter(adapterPath, await openFiles(adapterPath, context), context, files);
  return { kind: "modelfile", files, modelfile, adapter };
}

/** The tokens that llama.cpp and Ollama put before and after every prompt. */
export function addedAround({ frames, idToToken }: Tokenizer): { bos: string; eos: string } {
  const [bos, eos] = [frames.single[0], frames.single[frames.single.length - 1]].map(
    (part) => ("id" in part && idToToken(part.id)) || "",
  );
  return { bos, eos };
}

export function framed(text: string, tokenizer: Tokenizer): Prompt {
  const { bos, eos } = addedAround(tokenizer);
  return { text: bos + text + eos, ids: [...applyFrame(tokenizer.frames.single, tokenizer.encode(text)).ids] };
}

/** transformers and vLLM take the template's text as it is. llama.cpp first drops from it what it will add. */
export function promptOfText(text: string, { gguf, encoder: { tokenizer } }: ModelFiles): Prompt {
  if (!gguf) return { text, ids: [...tokenizer.encode(text)] };
  const { bos, eos } = addedAround(tokenizer);
  return framed(
    text.slice(text.startsWith(bos) ? bos.length : 0, eos && text.endsWith(eos) ? -eos.length : undefined),
    tokenizer,
  );
}

export function servedPrompt(conversation: Conversation, files: ModelFiles): Prompt | { refusal: string } {
  const rendered = files.encoder.render(conversation, { generationPrompt: true });
  return "problem" in rendered ? { refusal: rendered.problem.message } : promptOfText(rendered.text, files);
}

export const defaultTemplate = ({ templates }: EncoderSpec): EncoderSpec["templates"][number] | undefined =>
  templates.find(({ name }) => name === "default");

export const architectureOf = ({ gguf }: ModelFiles): string | undefined =>
  gguf && textIn(gguf[0], "general.architecture");
