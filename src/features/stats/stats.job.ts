import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { InputError, refuseOption, withoutSecrets } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { DataOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import type { ProblemTally } from "../../contracts/problem-log";
import { SHAPE_LABELS } from "../../contracts/shapes";
import type { StatsReport, statsJob } from "../../contracts/stats";
import { hasTrainer } from "../../contracts/trainer-names";
import { loadModel } from "../../model/load";
import { loadTokenizer } from "../../model/load-tokenizer";
import { filtered } from "../../pass/filter";
import { type PassSetup, workOf } from "../../pass/pass";
import { type Counted, PassRun } from "../../pass/pass-run";
import { openSource } from "../../pass/source";
import { openTraining, type Training } from "../../pass/training";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import type { ShardedJob } from "../../worker/sharded";
import { startSpareThread } from "../../worker/threads";
import type { ChunkTally } from "./chunk-tally";
import { columnsOfGroup, noSuchColumn, requireColumn, sortedGroups } from "./groups";
import { completionKeys, messagesKeys, openInstructText } from "./open-instruct";
import { buildReport, buildTrainerReport, type ReportHead, type ReportTrainer } from "./report";
import { type StatsChunk, type StatsSetup, statsPass } from "./stats-pass";
import { Tally } from "./tally";
import { cachedTallies } from "./tally-cache";

type Options = JobOptions<typeof statsJob>;

interface Plan {
  head: ReportHead;
  trainer?: ReportTrainer;
  warnings: Problem[];
  /** With groups: the sentence that lists the columns. */
  columnsNote?: string;
}

export const sharded: ShardedJob<typeof statsJob, Plan, PassSetup<StatsSetup>, Counted<StatsChunk>> = {
  partVersion: 2,
  upgrade({ tally }: { tally: ChunkTally & { numUsed: number; problems: ProblemTally } }, numRows) {
    const { numUsed, problems } = tally;
    return {
      value: { tally },
      rows: { ...problems, numUsed, numSkipped: numRows - numUsed, numDropped: 0 },
      source: 0,
    };
  },
  worksWithoutOutput: true,

  async plan(options, context) {
    const { model, sources, data } = await inputsOf(options, context);
    const tokenizer = model?.tokenizer ?? (await loadTokenizer(options.tokenizer, context));
    const { groupBy } = options;
    const columnsNote = groupBy && (await requireColumn(groupBy, sources, data));
    const taken = await filtered(sources, options.where, { model: () => model ?? loadModel(options, context) });
    const work = workOf(statsPass, { ...taken, setup: { tokenizer, model, groupBy } }, { ...options, data });
    const { format, files, sizeInBytes = null } = work.dataset;
    const head: ReportHead = {
      data: {
        name: /^https?:/i.test(data) ? files[0].name : data,
        format,
        num_files: files.length,
        size_in_bytes: sizeInBytes,
      },
      shape: sources[0].reading.name,
      tokenizer: tokenizer.info,
      model_max_length: tokenizer.config.modelMaxLength ?? null,
    };
    const { warnings, fingerprint } = model ?? tokenizer;
    const trainer = model?.trainer && {
      info: model.trainer.info,
      overflow: model.trainer.plan.overflow,
      datasets: sources.map(({ name, where }) => ({ name, data: withoutSecrets(where.data) })),
    };
    const ofData = sources.flatMap(({ dataset }) => dataset.warnings);
    return { plan: { head, trainer, columnsNote, warnings: [...ofData, ...warnings] }, work, fingerprint };
  },

  async reduce({ head, trainer, warnings, columnsNote = "" }, read, options, context) {
    const { out, savePath } = options;
    // open-instruct's script overwrites its --save_path, and its callers know no --force.
    const outputs = [...(out ? [out] : []), ...(savePath ? [{ path: savePath, force: true }] : [])];
    const staged = outputs.length > 0 ? await context.declareOutputs(outputs, options) : [];
    const [reportPath, openInstructPath] = [out && staged[0], savePath && staged.at(-1)];
    const rows = new PassRun(read(), { ...options, data: head.data.name });
    const tally = new Tally();
    for (const warning of warnings) rows.add(warning);
    const reportSoFar = (): StatsReport =>
      trainer ? buildTrainerReport(head, tally, rows, trainer) : buildReport(head, tally, rows, options);
    for await (const { result, origin, source } of rows) {
      if (!result.tally) throw new Error("A chunk came with no tally.");
      tally.add(result.tally, origin, source);
      if (rows.numUsed > 0) context.partial?.(reportSoFar);
    }
    const report = reportSoFar();
    const { where, groupBy } = options;
    if (where !== undefined) Object.assign(report, { where, num_filtered: rows.numFiltered });
    if (groupBy !== undefined) {
      const groups = sortedGroups(tally.groups);
      if (groups.every(({ value }) => value === null)) throw noSuchColumn(groupBy, columnsNote, head.data.name);
      Object.assign(report, { group_by: groupBy, groups });
    }
    if (reportPath) await writeFile(reportPath, `${JSON.stringify(report)}\n`);
    if (options.dataPath === undefined) return report;
    await printOpenInstruct(report, tally, openInstructPath, context);
    // Its keys have no room for problems, and a row is never skipped silently.
    rows.warn(context);
    return report;
  },
};

export const run: JobHandler<typeof statsJob> = async (options, context) => {
  const { plan, work } = await sharded.plan(options, context);
  const tallies = options.cache ? cachedTallies(work, context) : mapChunks(work, context);
  return sharded.reduce(plan, () => tallies, options, context);
};

/** There is no model where contents alone are counted. */
async function inputsOf(options: Options, context: JobContext): Promise<Omit<Training, "model"> & Partial<Training>> {
  const where = dataOptionsOf(options);
  const keep = ["id", ...(options.groupBy ? columnsOfGroup(options.groupBy) : [])];
  if (!options.noTemplate && options.dataPath === undefined) {
    const map = hasTrainer(options) && Object.keys(where.map ?? {}).length === 0 ? undefined : where.map;
    return openTraining({ ...options, map }, context, { keep });
  }
  if (hasTrainer(options)) {
    const message = "A trainer's rules apply to what the model sees, and this run counts contents alone.";
    refuseOption(message, "Ask for one or the other.");
  }
  if (options.dataPath) startSpareThread([options.dataPath], options.workers);
  return { sources: [{ ...(await openSource(where, context, { keep })), name: where.data, where }], data: where.data };
}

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
  const text = openInstructText({ num_instances: report.num_instances, ...keys });
  if (savePath) await writeFile(savePath, text);
  await context.emit(`${text}\n`);
}
