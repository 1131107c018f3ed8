// For the files that the extension writes itself, with no job. They follow the same rule as a job's outputs.
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { followLinks, isWithin } from "../io/outputs/files";
import { OutputSet } from "../io/outputs/output-set";
import { isReadAs } from "../io/outputs/read-as";
import { baseFolder, confirmReplace } from "./choose-output";
import { showProblem } from "./failures";
import type { Services } from "./services";

/** What a text was made from. None of it may be replaced. */
interface Source {
  data: string;
  tokenizer?: string;
  template?: string;
}

export async function writeOutput({ jobs }: Services, path: string, text: string, sources: Source[]): Promise<void> {
  const cwd = baseFolder();
  const outputs = new OutputSet({
    cwd,
    cacheFolder: (await jobs.environment()).cacheFolder,
    confirmReplace,
    onWarning: (problem) => showProblem(problem),
  });
  try {
    const target = await followLinks(path);
    const isAmongData = await Promise.all(sources.map(({ data }) => isReadAs(data, [target], cwd)));
    const named = sources.flatMap(({ data, tokenizer, template }) => [data, tokenizer ?? [], template ?? []].flat());
    const tokenizers = await Promise.all(
      sources.flatMap(({ tokenizer }) => (tokenizer ? followLinks(resolve(cwd, tokenizer)) : [])),
    );
    const isInput =
      existsSync(target) && (isAmongData.includes(true) || tokenizers.some((folder) => isWithin(folder, target)));
    const [staged] = await outputs.declare({
      outputs: [{ path }],
      force: false,
      inputs: [...named.map((name) => resolve(cwd, name)), ...(isInput ? [target] : [])],
      data: sources[isAmongData.indexOf(true)]?.data,
    });
    await writeFile(staged, text);
    await outputs.commit();
  } catch (error) {
    throw await outputs.explain(error);
  } finally {
    await outputs.discard();
  }
}
