import type { StatsReport } from "../../contracts/stats";
import { toStored } from "../../project/paths";

/** A report is shared with others, who have no use for the path of this workspace. */
export function withRelativePaths(report: StatsReport, folder: string): StatsReport {
  const shortened = new Map<string, string>();
  const shorten = (path: string): string => {
    const short = shortened.get(path) ?? toStored(path, folder).replace(/^\.\/(?=.)/, "");
    shortened.set(path, short);
    return short;
  };
  return {
    ...report,
    data: { ...report.data, name: shorten(report.data.name) },
    tokenizer: { ...report.tokenizer, name: shorten(report.tokenizer.name) },
    ...(report.trainer?.config && { trainer: { ...report.trainer, config: shorten(report.trainer.config) } }),
    ...(report.datasets && {
      datasets: report.datasets.map((one) => ({ ...one, name: shorten(one.name), data: shorten(one.data) })),
    }),
    longest_rows: report.longest_rows.map((row) => ({ ...row, file: shorten(row.file) })),
    problems: report.problems.map((problem) => ({ ...problem, at: { ...problem.at, file: shorten(problem.at.file) } })),
  };
}
