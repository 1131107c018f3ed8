import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Problem } from "../contracts/problem";
import { loadTokenizerSpec, type TokenizerSpec } from "../core/tokenizer/load";
import { isHubId } from "../remote/hub-cache";
import { Kept, type LoadContext } from "./kept";

const kept = new Kept<TokenizerSpec>();

/** Loads `--tokenizer`: a path, a Hub id, or nothing for the built-in one. */
export function loadTokenizer(source: string | undefined, context: LoadContext): Promise<TokenizerSpec> {
  const { environment } = context;
  return kept.get(
    [source, process.cwd(), environment.hub.endpoint, environment.hub.cacheFolder],
    context,
    async (watch) => {
      if (source === undefined) return loadTokenizerSpec(undefined, environment, watch);
      const fetched = isHubId(source)
        ? await (await import("../remote/hub-tokenizer")).fetchTokenizer(source, environment.hub, context)
        : { folder: source, warnings: [] };
      const spec = await loadTokenizerSpec({ name: source, path: fetched.folder }, environment, watch);
      return { ...spec, warnings: [...fetched.warnings, ...spec.warnings] };
    },
  );
}

/** For a job whose output does not name its tokenizer. */
export function noteIfBuiltIn({ info }: TokenizerSpec, context: { warn(problem: Problem): void }): void {
  const message = `No tokenizer was given, so the ids are those of ${info.name}.`;
  if (info.built_in)
    context.warn({
      code: "built-in-tokenizer",
      severity: "info",
      message,
      action: { kind: "set-option", option: "tokenizer" },
      at: { file: "" },
    });
}

/** For a manifest: a Hub id whole, and of a path only its last part, which is the same on every machine. */
export function tokenizerName(source: string): string {
  return existsSync(source) ? basename(resolve(source)) : source;
}
