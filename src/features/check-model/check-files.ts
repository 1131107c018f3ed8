// What is inconsistent in a model's template and configs, whatever it was trained with.
import { basename, join } from "node:path";
import { encoderWith } from "../../core/encode/create";
import type { Encoder } from "../../core/encode/encoder";
import { specialId } from "../../core/encode/traits";
import { readSettings } from "../../core/tokenizer/config-files";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { templatesAt } from "../../model/template-files";
import { type Findings, quote } from "../../serving/findings";
import { addedAround, defaultTemplate, type ModelFiles, servedPrompt } from "./exported";
import { ONE_TURN, PROBES } from "./probes";

const PLAIN_PROBES = PROBES.filter(({ sign }) => sign === undefined);
const MAYBE_MARKER = /<[^\s<>]{1,40}>|\[\/?[A-Z_]{3,30}\]/g;
const SURELY_MARKER = /^<([|｜].+[|｜]|(start|end)_of_\w+|[be]os|\/?s)>$/;
/** Zephyr, Tülu and Falcon write these as plain text on purpose. */
const ROLE_NAME = /^<\|(system|user|assistant)\|>$/;

const plainTexts = (encoder: Encoder): (string | undefined)[] =>
  PLAIN_PROBES.map(({ conversation }) => {
    const rendered = encoder.render(conversation, { generationPrompt: true });
    return "text" in rendered ? rendered.text : undefined;
  });

export const markersIn = (text: string): string[] => [...new Set(text.match(MAYBE_MARKER))];

const isOneToken = (marker: string, tokenizer: Tokenizer): boolean =>
  tokenizer.encode(marker).includes(tokenizer.tokenToId(marker) ?? -1);

/** `training` shows which markers were plain text there too. */
export function checkMarkers(
  text: string,
  { gguf, encoder }: ModelFiles,
  training: Tokenizer | undefined,
  findings: Findings,
): void {
  const { tokenizer } = encoder;
  const split = markersIn(text).filter(
    (marker) =>
      !isOneToken(marker, tokenizer) && (SURELY_MARKER.test(marker) || tokenizer.tokenToId(marker) !== undefined),
  );
  const [known, unknown] = [true, false].map((isKnown) =>
    split.filter((marker) => (tokenizer.tokenToId(marker) !== undefined) === isKnown),
  );
  const report = (markers: string[], cause: string, fix: string): void => {
    if (markers.length === 0) return;
    const isMeant = markers.every((marker) =>
      training ? !isOneToken(marker, training) : ROLE_NAME.test(marker) && unknown.includes(marker),
    );
    const message = `The template writes ${markers.map(quote).join(", ")}, which ${cause}, so the model gets ordinary pieces.`;
    findings[isMeant ? "warn" : "error"](
      "marker-not-special",
      message,
      isMeant ? "That is right only if training split them too." : fix,
    );
  };
  report(
    known,
    `the vocabulary has but does not mark as special`,
    gguf
      ? "List them in the tokenizer's added tokens, and convert again."
      : "List them in the tokenizer's added tokens, and leave split_special_tokens off.",
  );
  report(
    unknown,
    "the vocabulary lacks",
    "Use the template that belongs to this tokenizer, or the tokenizer that training saved.",
  );
}

export function checkTemplate(files: ModelFiles, training: Tokenizer | undefined, findings: Findings): void {
  const { encoder } = files;
  const here = findings.at({ file: defaultTemplate(files.spec)?.file || files.path });
  const prompt = servedPrompt(ONE_TURN, files);
  if ("refusal" in prompt) {
    here.error(
      "prompt-refused",
      `The chat template fails on a single user message. ${prompt.refusal}`,
      "Use the template that training used.",
    );
    return;
  }
  checkMarkers(plainTexts(encoder).join("\n"), files, training, here);
  const bos = specialId(encoder.tokenizer, "bos_token");
  const [first, second] = prompt.ids.filter((id) => Buffer.from(encoder.tokenizer.tokenBytes(id)).toString().trim());
  if (bos !== undefined && first === bos && second === bos && !training) {
    const cause =
      files.gguf && addedAround(encoder.tokenizer).bos
        ? "llama.cpp adds one, and drops the template's only if that comes first and once"
        : "the template writes it twice";
    here.error(
      "double-bos",
      `Every prompt starts with ${quote(encoder.tokenizer.idToToken(bos) ?? "")} twice: ${cause}.`,
      "Write bos_token once, at the very start of the template.",
    );
  }
}

export function checkAddedEos({ gguf, encoder }: ModelFiles, findings: Findings): void {
  const { eos } = addedAround(encoder.tokenizer);
  if (!gguf || !eos) return;
  const message = `llama.cpp puts ${quote(eos)} after every prompt, so the model sees its answer as ended before it begins.`;
  findings.error("eos-after-prompt", message, "Set tokenizer.ggml.add_eos_token to false.");
}

/** A folder may hold a template in several files, and runtimes disagree about which counts. */
export async function checkRivalTemplates({ spec, encoder }: ModelFiles, findings: Findings): Promise<void> {
  const [own, { folder }] = [defaultTemplate(spec), spec.tokenizer];
  if (!own || folder === undefined) return;
  const readers = {
    "tokenizer_config.json": "conversion to GGUF takes that one",
    "chat_template.json": "a processor, and so vLLM, takes that one",
  };
  for (const [name, reader] of Object.entries(readers)) {
    const found = await templatesAt(join(folder, name), (path) => path).catch(() => undefined);
    const rival = found?.templates.find((template) => template.name === "default");
    if (!rival || rival.source.trim() === own.source.trim()) continue;
    const texts = await findings.attempt(() =>
      plainTexts(encoderWith(encoder.tokenizer, { ...spec, templates: [rival] })),
    );
    const index = plainTexts(encoder).findIndex((text, place) => text !== texts?.[place]);
    const effect =
      index < 0
        ? "They agree on plain conversations."
        : `They make other prompts on the probe "${PLAIN_PROBES[index].name}".`;
    const message = `${name} holds another chat template than ${basename(own.file)}, which transformers takes; ${reader}. ${effect}`;
    findings
      .at({ file: rival.file })
      [index < 0 ? "warn" : "error"]("templates-differ", message, "Keep only the one that training used.");
  }
}

export async function checkForTransformers4({ spec }: ModelFiles, findings: Findings): Promise<void> {
  if (spec.tokenizer.folder === undefined) return;
  const file = join(spec.tokenizer.folder, "tokenizer_config.json");
  const config = (await readSettings(file)) ?? {};
  const warn = (what: string, fix: string): void =>
    findings
      .at({ file })
      .warn("transformers-4-fails", `transformers 4, which many servers and converters use, cannot load ${what}.`, fix);
  if (config.tokenizer_class === "TokenizersBackend")
    warn('the tokenizer_class "TokenizersBackend"', 'Write "PreTrainedTokenizerFast", which both versions load.');
  if (Array.isArray(config.extra_special_tokens))
    warn(
      "a list under extra_special_tokens",
      "Rename that key to additional_special_tokens, which both versions load.",
    );
}
