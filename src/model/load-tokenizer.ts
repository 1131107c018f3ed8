import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { InputError, setOption } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { loadTokenizerSpec, type TokenizerSource, type TokenizerSpec } from "../core/tokenizer/load";
import type { Watch } from "../core/tokenizer/locate";
import { isHubId } from "../remote/hub-cache";
import { type Adapter, adapterIn } from "./adapter";
import { Kept, type LoadContext } from "./kept";

type Reading = Pick<TokenizerSource, "convertsPieces">;

const kept = new Kept<TokenizerSpec>();

/** Loads `--tokenizer`: a path, a Hub id, or nothing for the built-in one. */
export function loadTokenizer(
  source: string | undefined,
  context: LoadContext,
  { convertsPieces }: Reading = {},
): Promise<TokenizerSpec> {
  const { environment } = context;
  return kept.get(
    [source, convertsPieces, process.cwd(), environment.hub.endpoint, environment.hub.cacheFolder],
    context,
    (watch) =>
      source === undefined
        ? loadTokenizerSpec(undefined, environment, watch)
        : loadFrom(source, { ...context, convertsPieces }, watch),
  );
}

/** The file or folder of a path or a Hub id. */
export async function fetchModel(
  source: string,
  context: LoadContext,
): Promise<{ folder: string; warnings: Problem[] }> {
  if (!isHubId(source)) return { folder: source, warnings: [] };
  return (await import("../remote/hub-tokenizer")).fetchTokenizer(source, context.environment.hub, context);
}

async function loadFrom(
  source: string,
  context: LoadContext & Reading,
  watch: Watch,
  isBase = false,
): Promise<TokenizerSpec> {
  const { folder: path, warnings } = await fetchModel(source, context);
  const hubId = path === source ? undefined : source.split("@")[0];
  const spec = await loadTokenizerSpec(
    { name: source, path, hubId, convertsPieces: context.convertsPieces },
    context.environment,
    watch,
  ).catch(async (error) => {
    const isMissing = error instanceof InputError && error.problem.code === "tokenizer-not-found";
    const adapter = isMissing && !isBase ? await adapterIn(path, watch) : undefined;
    if (!adapter) throw error;
    return loadBase(adapter, context, watch);
  });
  return { ...spec, warnings: [...warnings, ...spec.warnings] };
}

async function loadBase({ file, base }: Adapter, context: LoadContext & Reading, watch: Watch): Promise<TokenizerSpec> {
  const refusal = (cause: string, problem?: Problem): InputError =>
    new InputError({
      code: "tokenizer-not-found",
      fix: "Give the base model's folder or Hub id.",
      ...problem,
      message: `This adapter has no tokenizer of its own, and ${cause}`,
      at: { file },
    });
  if (base === undefined) throw refusal("names no base model.");
  const spec = await loadFrom(base, context, watch, true).catch((error) => {
    if (!(error instanceof InputError)) throw error;
    throw refusal(`that of its base, ${base}, cannot be loaded. ${error.message}`, error.problem);
  });
  const message = `This adapter has no tokenizer of its own, so that of its base, ${base}, is used.`;
  return { ...spec, warnings: [{ code: "adapter-base", severity: "info", message, at: { file } }, ...spec.warnings] };
}

/** For a job whose output does not name its tokenizer. */
export function noteIfBuiltIn({ info }: TokenizerSpec, context: { warn(problem: Problem): void }): void {
  const message = `No tokenizer was given, so the ids are those of ${info.name}.`;
  if (info.built_in)
    context.warn({
      code: "built-in-tokenizer",
      severity: "info",
      message,
      action: setOption("tokenizer"),
      at: { file: "" },
    });
}

/** For a manifest: a Hub id whole, and of a path only its last part, which is the same on every machine. */
export function tokenizerName(source: string): string {
  return existsSync(source) ? basename(resolve(source)) : source;
}
