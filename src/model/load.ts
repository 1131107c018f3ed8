// From a job's model options to the plain data that each thread makes its encoder from.

import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { InputError, setOption } from "../contracts/errors";
import type { ModelOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import { compileSource, USED_TEMPLATES } from "../core/encode/failures";
import type { EncoderSpec, ImageSettings, TemplateSource } from "../core/encode/spec";
import type { TokenizerSpec } from "../core/tokenizer/load";
import type { Watch } from "../core/tokenizer/locate";
import { parseJson } from "../json/parse";
import { stringifyJson } from "../json/stringify";
import { type Json, objectOf } from "../json/value";
import { Kept, type LoadContext } from "./kept";
import { loadTokenizer } from "./load-tokenizer";
import { processorIn } from "./processor";
import { type FoundTemplates, templatesAt, templatesInFolder, templatesInGguf } from "./template-files";

const CHATML = `{%- if tools %}
  {{- '<|im_start|>system\\n<tools>\\n' }}
  {%- for tool in tools %}{{ tool | tojson ~ '\\n' }}{% endfor %}
  {{- '</tools><|im_end|>\\n' }}
{%- endif %}
{%- for message in messages %}
  {{- '<|im_start|>' ~ message.role ~ '\\n' }}
  {%- if message.reasoning_content %}{{ '<think>\\n' ~ message.reasoning_content ~ '\\n</think>\\n\\n' }}{% endif %}
  {{- message.content | tojson if message.content is mapping else message.content or '' }}
  {%- for call in message.tool_calls %}
    {%- set call = call.function or call %}
    {%- set arguments = call.arguments if call.arguments is string else call.arguments | default({}) | tojson %}
    {{- '\\n' if message.content or not loop.first }}
    {{- '<tool_call>\\n{"name": ' ~ call.name | tojson ~ ', "arguments": ' ~ arguments ~ '}\\n</tool_call>' }}
  {%- endfor %}
  {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}`;

const kept = new Kept<EncoderSpec>();

/** `templateSource` is the unsaved text of the file `template`. */
export async function loadModel(
  options: ModelOptions & { templateSource?: string; convertsPieces?: boolean },
  context: LoadContext,
): Promise<EncoderSpec> {
  const { template, templateSource: source, templateName, variables, trainOn } = options;
  const tokenizer = await loadTokenizer(options.tokenizer, context, options);
  const { fingerprint, file, info, warnings } = tokenizer;
  const mediaDir = options.mediaDir === undefined ? undefined : await existingFolder(options.mediaDir);
  const key = [
    fingerprint,
    file,
    info,
    warnings,
    template,
    source,
    templateName,
    variables,
    trainOn,
    mediaDir,
    new Date().toDateString(),
  ];
  return kept.get(key, context, async (watch) => {
    const processor = tokenizer.folder === undefined ? undefined : await processorIn(tokenizer.folder, watch);
    const images = { processor, mediaDir };
    if (source === undefined) {
      const hasProcessor = processor !== undefined && "name" in processor;
      return modelOf(tokenizer, await findTemplates(template, tokenizer, hasProcessor, watch), images, options);
    }
    const templates = [{ name: "default", source, file: template ?? "", isWholeFile: true }];
    return modelOf(tokenizer, { templates, warnings: [] }, images, { ...options, templateName: undefined });
  });
}

async function existingFolder(path: string): Promise<string> {
  if ((await stat(path).catch(() => undefined))?.isDirectory()) return resolve(path);
  const message = "There is no such folder of media.";
  throw new InputError({ code: "bad-option", message, action: setOption("mediaDir"), at: { file: path } });
}

async function findTemplates(
  template: string | undefined,
  { info, folder, file, description }: TokenizerSpec,
  hasProcessor: boolean,
  watch: Watch,
): Promise<FoundTemplates> {
  if (template !== undefined) return templatesAt(template, watch);
  if (info.built_in)
    return { templates: [{ name: "default", source: CHATML, file: "", isWholeFile: false }], warnings: [] };
  if (description.gguf && file) return { templates: templatesInGguf(watch(file)), warnings: [] };
  return folder === undefined ? { templates: [], warnings: [] } : templatesInFolder(folder, watch, hasProcessor);
}

function modelOf(
  tokenizer: TokenizerSpec,
  found: FoundTemplates,
  images: ImageSettings,
  options: ModelOptions,
): EncoderSpec {
  const templates = chosen(found.templates, options.templateName);
  const variablesJson = stringifyJson(objectOf(Object.entries(options.variables ?? {}).map(parseVariable)));
  const now = new Date();
  // A faulty template stops the job here, once, and not in each thread.
  const compiled = templates.filter(({ name }) => USED_TEMPLATES.includes(name)).map((source) => compileSource(source));
  const day = compiled.some((template) => template.mentions("strftime_now")) ? now.toDateString() : "";
  const unused = Object.keys(options.variables ?? {})
    .filter((name) => compiled.length > 0 && !compiled.some((template) => template.mentions(name)))
    .map(
      (name): Problem => ({
        code: "unused-option",
        severity: "warning",
        message: `The variable "${name}" has no effect, because the chat template never reads it.`,
        at: { file: templates[0].file },
      }),
    );
  const decisive = [
    tokenizer.fingerprint,
    templates.map(({ name, source }) => [name, source]),
    variablesJson,
    options.trainOn,
    day,
    ...(images.processor ? [images] : []),
  ];
  return {
    tokenizer,
    templates,
    variablesJson,
    trainOn: options.trainOn,
    ...images,
    nowInMs: now.getTime(),
    warnings: [...tokenizer.warnings, ...found.warnings, ...unused],
    fingerprint: createHash("sha256").update(JSON.stringify(decisive)).digest("hex"),
  };
}

function chosen(templates: TemplateSource[], name: string | undefined): TemplateSource[] {
  if (name === undefined) return templates;
  const template = templates.find((candidate) => candidate.name === name);
  if (template) return [{ ...template, name: "default" }];
  throw new InputError({
    code: "unknown-template-name",
    message: `There is no chat template named "${name}".`,
    fix: templates.length > 0 ? `The names are: ${templates.map((known) => known.name).join(", ")}.` : undefined,
    at: { file: templates[0]?.file ?? "" },
  });
}

function parseVariable([name, text]: [string, string]): [string, Json] {
  try {
    return [name, parseJson(text)];
  } catch {
    const python = { True: "true", False: "false", None: "null" }[text];
    throw new InputError({
      code: "invalid-variable",
      message: `The value of the template variable "${name}" is not JSON.`,
      fix:
        typeof python === "string"
          ? `Write ${name}=${python}.`
          : `For a string, write '${name}=${JSON.stringify(text)}'.`,
    });
  }
}
