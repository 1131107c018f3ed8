// Whether each runtime stops where the model ends its reply.
import { join } from "node:path";
import type { ModelReport } from "../../contracts/check-model";
import { specialId } from "../../core/encode/traits";
import { STOP_SPELLINGS } from "../../core/tokenizer/gguf/special-tokens";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { type Findings, quote } from "../../serving/findings";
import type { Exported, ModelFiles } from "./exported";
import { commandsNamed } from "./modelfile";
import { type Case, isMarker } from "./training";

export interface Stops {
  runtime: string;
  ids: number[];
  strings: string[];
  file: string;
  fix(id: number, token: string): string;
  /** The file that decides is not at hand. */
  isUnsure?: boolean;
}

/** `serverStrings` are those that a running Ollama has. */
export function stopsOf({ files, modelfile, adapter }: Exported, serverStrings?: string[]): Stops[] {
  if (!files) return [];
  const { config, folder } = (modelfile ? files : (adapter?.baseFiles ?? files)).spec.tokenizer;
  const ids = config.stopIds;
  if (modelfile || serverStrings) {
    const strings = serverStrings ?? commandsNamed(modelfile, "PARAMETER stop").map(({ value }) => value);
    const fix = (_: number, token: string): string => `Add PARAMETER stop "${token}" to the Modelfile.`;
    return [{ runtime: "Ollama", ids, strings, file: modelfile?.file ?? files.path, fix }];
  }
  if (files.gguf) {
    const fix = (id: number): string =>
      `Set tokenizer.ggml.eos_token_id to ${id}, or make it the eos_token and convert again.`;
    return [{ runtime: "llama.cpp", ids, strings: [], file: files.path, fix }];
  }
  const { generateStop } = config;
  const name = generateStop?.file ?? "generation_config.json";
  const shared = {
    strings: [],
    file: generateStop && folder ? join(folder, name) : files.path,
    fix: (id: number) =>
      (adapter ? `Pass ${id} as a stop token with each request, or merge the adapter and add it` : `Add ${id}`) +
      ` to eos_token_id in ${name}.`,
  };
  return [
    ...(generateStop ? [{ ...shared, runtime: "transformers", ids: generateStop.ids }] : []),
    { ...shared, runtime: "vLLM", ids, isUnsure: !generateStop },
  ];
}

export const describeStops = (stops: Stops[], tokenizer: Tokenizer | undefined): ModelReport["stops"] =>
  stops.map(({ runtime, ids, strings }) => ({
    runtime,
    tokens: ids.map((id) => ({ id, token: tokenizer?.idToToken(id) ?? "" })),
    strings,
  }));

/** `ending` is what the model writes after an answer, in the ids of `tokenizer`. Gives the token that ends the turn. */
export function checkStops(
  ending: number[],
  tokenizer: Tokenizer,
  stops: Stops[],
  files: ModelFiles,
  findings: Findings,
): ModelReport["turn_end"] {
  const text = Buffer.concat(ending.map(tokenizer.tokenBytes)).toString();
  const id = ending.find((each) => isMarker(tokenizer, each));
  const token = tokenizer.idToToken(id ?? -1);
  const failing = stops.filter(
    ({ ids, strings }) =>
      !ending.some((each) => ids.includes(each)) && !strings.some((stop) => stop && text.includes(stop)),
  );
  if (failing.length > 0) {
    const [{ ids, strings, file, fix, isUnsure }] = failing;
    const names = [
      ...ids.map((each) => `${quote(files.encoder.tokenizer.idToToken(each) ?? "")} (id ${each})`),
      ...strings.map(quote),
    ];
    const runtimes = failing.map(({ runtime }) => runtime).join(" and ");
    const stopsAt = `${failing[0].runtime} stops ${names.length > 0 ? `only at ${names.join(", ")}` : "at no token"}`;
    const here = findings.at({ file });
    if (id === undefined || token === undefined) {
      const message = `A reply ends ${text ? `in ${quote(text)}, which is no token of its own` : "with no token"}, so under ${runtimes} the model runs on past its answer.`;
      here.error(
        "turn-end-not-stop",
        message,
        "Train with a template that ends each answer with the eos_token, or send a stop string with each request.",
      );
    } else if (isUnsure) {
      const message = `A reply ends in ${quote(token)} (id ${id}), which is not the eos_token, and there is no generation_config.json here to list it.`;
      here.warn("turn-end-not-stop", message, fix(id, token));
    } else {
      const message = `A reply ends in ${quote(token)} (id ${id}), but ${stopsAt}. So under ${runtimes} the model runs on past its answer.`;
      here.error("turn-end-not-stop", message, fix(id, token));
    }
  } else if (!files.gguf && token !== undefined) {
    const eos = specialId(files.encoder.tokenizer, "eos_token");
    if (!ending.some((each) => each === eos || STOP_SPELLINGS.includes(tokenizer.idToToken(each) ?? ""))) {
      const message = `A reply ends in ${quote(token)}, which only the model's config lists as a stop token. Conversion to GGUF keeps the eos_token alone.`;
      findings.warn(
        "stop-lost-in-gguf",
        message,
        `Before you convert, make ${quote(token)} the eos_token in tokenizer_config.json.`,
      );
    }
  }
  return id === undefined || token === undefined ? undefined : { id, token };
}

/** The other way to go wrong: a stop that an answer may hold. */
export function checkEarlyStops(stops: Stops[], rows: Case[], tokenizer: Tokenizer, findings: Findings): void {
  const ordinary = stops
    .flatMap(({ ids, file }) => ids.map((id) => ({ id, file })))
    .find(
      ({ id }) =>
        tokenizer.idToToken(id) !== undefined &&
        !isMarker(tokenizer, id) &&
        !/^<.+>$/.test(tokenizer.idToToken(id) ?? ""),
    );
  if (ordinary) {
    const message = `The stop token ${ordinary.id} is ordinary text, ${quote(Buffer.from(tokenizer.tokenBytes(ordinary.id)).toString())}, so a reply ends wherever it holds that.`;
    findings
      .at({ file: ordinary.file })
      .error("stops-too-early", message, "Replace it with the id of the token that ends a turn.");
  }
  for (const { strings, file } of stops) {
    for (const stop of strings) {
      const hit = rows.filter(({ answer }) => stop && answer?.includes(stop));
      if (hit.length === 0) continue;
      const message = `The stop string ${quote(stop)} is inside the answers of ${hit.length} of your rows, so such replies are cut short.`;
      findings.at({ file }).error("stops-too-early", message, "Take it out of the Modelfile.");
    }
  }
}
