import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { InputError } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { DataOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import { SHAPE_LABELS } from "../../contracts/shapes";
import type { StatsReport, statsJob } from "../../contracts/stats";
import { openInput, shapeOf } from "../../pass/input";
import { resolveMeter } from "../../pass/meter";
import { SkippedRows } from "../../pass/skipped";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import type { SplitJob } from "../../worker/split";
import { completionKeys, messagesKeys, openInstructText } from "./open-instruct";
import { buildReport, type ReportHead } from "./report";
import type { StatsChunk, StatsSetup } from "./stats.task";
import { Tally } from "./tally";
import { cachedTallies } from "./tally-cache";

type Options = JobOptions<typeof statsJob>;

interface Plan {
  head: ReportHead;
  warnings: Problem[];
}

export const split: SplitJob<typeof statsJob, Plan, StatsSetup, StatsChunk> = {
  partVersion: 1,
  worksWithoutOutput: true,

  async plan(options, context) {
    const source = dataOptionsOf(options);
    const dataset = await openInput(source, context);
    const shape = await shapeOf(dataset, source);
    const meter = await resolveMeter(options, options.noTemplate || options.dataPath !== undefined, context);
    for (const warning of meter.warnings) context.warn(warning);
    const { format, files, sizeInBytes = null } = dataset;
    const head: ReportHead = {
      data: {
        name: /^https?:/i.test(source.data) ? files[0].name : source.data,
        format,
        num_files: files.length,
        size_in_bytes: sizeInBytes,
      },
      shape: shape.name,
      tokenizer: meter.tokenizer.info,
      model_max_length: meter.tokenizer.config.modelMaxLength ?? null,
    };
    const setup = { shape, meter, maxProblems: options.maxProblems };
    return {
      plan: { head, warnings: [...dataset.warnings, ...meter.warnings] },
      work: { task: "stats", setup, dataset, phase: "Counting tokens", workers: options.workers },
      fingerprint: meter.fingerprint,
    };
  },

  async reduce({ head, warnings }, read, options, context) {
    const { out, force, savePath } = options;
    const reportPath = out && (await context.stage(out, { force }));
    const openInstructPath = savePath && (await context.stage(savePath, { force: true }));
    const log = new SkippedRows({ ...options, data: head.data.name });
    const tally = new Tally();
    for (const warning of warnings) log.add(warning);
    for await (const { result, numRows, origin } of read()) {
      if (!result.tally) throw new Error("A chunk came with no tally.");
      log.absorb(result.tally.problems, origin);
      tally.add(result.tally, numRows, origin);
    }
    log.requireUsable(tally.numUsed);
    const report = buildReport(head, tally, log, options);
    if (reportPath) await writeFile(reportPath, `${JSON.stringify(report)}\n`);
    if (options.dataPath !== undefined) await printOpenInstruct(report, tally, openInstructPath, context);
    return report;
  },
};

export const run: JobHandler<typeof statsJob> = async (options, context) => {
  const { plan, work } = await split.plan(options, context);
  const tallies = options.cache ? cachedTallies : mapChunks<StatsSetup, StatsChunk>;
  return split.reduce(plan, () => tallies(work, context), options, context);
};

/** Folds open-instruct's flags into ours. Its `--data_path` may be a bare Hub id. */
function dataOptionsOf(options: Options): DataOptions {
  const { dataPath = "", messagesKey = "messages", responseKey = "completion" } = options;
  const isHubId = /^[\w.-]+\/[\w.-]+$/.test(dataPath) && !/json/.test(dataPath) && !existsSync(dataPath);
  const map = {
    ...(messagesKey !== "messages" && { messages: messagesKey }),
    ...(responseKey !== "completion" && { completion: responseKey }),
    ...options.map,
  };
  return { ...options, data: options.data ?? (isHubId ? `hf://datasets/${dataPath}` : dataPath), map };
}

async function printOpenInstruct(
  report: StatsReport,
  tally: Tally,
  savePath: string | undefined,
  context: JobContext,
): Promise<void> {
  const at = { file: report.data.name };
  const longestIds = tally.longest.total.map(({ id, row }) => id ?? row);
  const keys = messagesKeys(report.length_tables, longestIds) ?? completionKeys(report.length_tables);
  if (!keys) {
    throw new InputError({
      code: "unknown-shape",
      message: `open-instruct's report is for messages and prompt/completion rows; these are: ${SHAPE_LABELS[report.shape]}.`,
      fix: "Give the data with no --data_path before it, for Tokenloom's own report.",
      at,
    });
  }
  context.warn({
    code: "tokenizer",
    severity: "info",
    message: `Counted with ${report.tokenizer.name}.`,
    at: { file: "" },
  });
  // Its keys have no room for problems, and a row is never skipped silently.
  for (const problem of report.problems.filter(({ at }) => at.row !== undefined).slice(0, 10)) context.warn(problem);
  if (report.num_skipped > 0) {
    context.warn({ code: "rows-skipped", severity: "warning", message: `Rows skipped: ${report.num_skipped}.`, at });
  }
  const text = openInstructText({ num_instances: report.num_instances, ...keys });
  if (savePath) await writeFile(savePath, text);
  await context.emit(`${text}\n`);
}
