// From a DATA that is an address to its files.
import { InputError } from "../contracts/errors";
import type { SourceOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import type { JobEnvironment } from "../contracts/process";
import type { ByteSource } from "../io/byte-source";
import { warnOfUnusedChoice } from "../io/data-files";
import type { Caller } from "./http";
import { hubPageOf } from "./hub-address";

export async function remoteSources(
  options: SourceOptions,
  caller: Caller & { environment: JobEnvironment; warn(problem: Problem): void },
): Promise<ByteSource[]> {
  const { hub } = caller.environment;
  const hubOptions = /^hf:/i.test(options.data) ? options : optionsOfPage(options, hub.endpoint);
  if (hubOptions) return (await import("./hub-dataset")).hubSources(hubOptions, hub, caller);
  warnOfUnusedChoice([options.data], { ...options, warn: caller.warn }, options.data);
  return [await (await import("./url-source")).urlSource(options.data, caller.environment, caller)];
}

/** The same dataset under its `hf://` address, where DATA is one of its pages. */
function optionsOfPage(options: SourceOptions, endpoint: string): SourceOptions | undefined {
  const page = hubPageOf(options.data, endpoint);
  if (!page || page.isDownload) return undefined;
  const { kind, id, revision, path, config, split } = page;
  if (kind === "models") {
    // A mirror may serve plain files beside the Hub's pages.
    if (!hubPageOf(options.data)) return undefined;
    throw new InputError({
      code: "bad-url",
      message: "This is a model's page, and no dataset's.",
      fix: path
        ? "For the file itself, write /resolve/ in place of /blob/."
        : `To count with its tokenizer, give ${id} as the tokenizer.`,
      at: { file: options.data },
    });
  }
  const data = `hf://datasets/${id}${revision ? `@${revision.replaceAll("/", "%2F")}` : ""}${path ? `/${path}` : ""}`;
  return { ...options, data, config: options.config ?? config, split: options.split ?? split };
}
