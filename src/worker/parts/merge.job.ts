// Joins parts by replaying their chunks' results into the job's own second half.
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError, refuseOption } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import type { mergeJob } from "../../contracts/parts";
import type { JobHandler } from "../context";
import { type LooseOutcome, withOrigins } from "../pool";
import { loadSharded } from "../registry";
import { type PartHead, readPart, readPartHead, tooNew } from "./part-file";

type Part = PartHead & { path: string };

export const run: JobHandler<typeof mergeJob> = async ({ parts: names, out, force }, context) => {
  const paths = (await Promise.all(names.map(filesOf))).flat();
  context.reads(paths);
  const parts: Part[] = [];
  for (const path of paths) parts.push({ ...(await readPartHead(path)), path });
  parts.sort((a, b) => a.index - b.index);
  refuseUnlessComplete(parts);
  const [{ job, jobVersion, plan, options: partOptions, path }] = parts;
  const sharded = await loadSharded(job);
  if (jobVersion > sharded.partVersion) throw tooNew(path);
  if (out === undefined && !sharded.worksWithoutOutput) refuseOption(`--out is missing, and ${job} writes an output.`);
  // A part comes from elsewhere, so only this command says what is written.
  const options = { ...partOptions, out, force, savePath: undefined };
  const upgraded = (outcome: LooseOutcome<unknown>): LooseOutcome<unknown> =>
    sharded.upgrade && jobVersion < sharded.partVersion
      ? { ...outcome, result: sharded.upgrade(outcome.result as never, outcome.numRows) }
      : outcome;
  const result = await sharded.reduce(
    plan,
    (onFinal) => withOrigins(replay(parts, upgraded, context, onFinal)),
    options,
    context,
  );
  return { job, options, result };
};

async function filesOf(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  return (await readdir(path)).filter((name) => !name.startsWith(".")).map((name) => join(path, name));
}

function refuseUnlessComplete(parts: Part[]): void {
  const [first] = parts;
  if (!first) throw new InputError({ code: "missing-part", message: "The folder holds no part." });
  for (const [place, part] of parts.entries()) {
    const difference = differenceOf(first, part);
    if (difference) throw mismatch(part, `This part and ${first.path} differ in their ${difference}.`);
    if (part.index === parts[place - 1]?.index) {
      const message = `Part ${part.index}/${part.count} is given twice: also as ${parts[place - 1].path}.`;
      throw new InputError({ code: "repeated-part", message, fix: "Name each part once.", at: { file: part.path } });
    }
  }
  if (parts.length === first.count) return;
  const given = new Set(parts.map(({ index }) => index));
  const missing: string[] = [];
  for (let index = 0; index < first.count && missing.length < 10; index++) {
    if (!given.has(index)) missing.push(`${index}/${first.count}`);
  }
  const numMore = first.count - parts.length - missing.length;
  throw new InputError({
    code: "missing-part",
    message: `Parts are missing: ${missing.join(", ")}${numMore > 0 ? ` and ${numMore} more` : ""}.`,
    fix: "Write them with --shard, and merge again.",
  });
}

function differenceOf(a: PartHead, b: PartHead): string | undefined {
  if (a.job !== b.job) return "job";
  if (a.jobVersion !== b.jobVersion) return "version of Tokenloom";
  if (a.count !== b.count) return "number of parts";
  if (a.files.place === b.files.place && a.files.times !== b.files.times) return "data, which changed between them";
  return (Object.keys(a.identity) as (keyof PartHead["identity"])[]).find(
    (name) => a.identity[name] !== b.identity[name],
  );
}

function mismatch({ path }: Part, message: string): InputError {
  return new InputError({ code: "mismatched-part", message, fix: "Merge the parts of one run.", at: { file: path } });
}

async function* replay(
  parts: Part[],
  upgraded: (outcome: LooseOutcome<unknown>) => LooseOutcome<unknown>,
  control: Control,
  onFinal?: (final: unknown) => void,
): AsyncGenerator<LooseOutcome<unknown>> {
  let seam = 0;
  for (const part of parts) {
    control.progress({ phase: "Joining parts", done: part.index, total: part.count, unit: "steps" });
    for await (const frame of readPart(part.path)) {
      control.signal.throwIfAborted();
      if (frame.type === "chunk") yield upgraded(frame.outcome);
      if (frame.type === "final") onFinal?.(frame.final);
      if (frame.type !== "tail") continue;
      if (frame.seams.start !== seam) throw mismatch(part, "This part does not start where the one before it ends.");
      seam = frame.seams.end;
    }
  }
}
