import { formatCount } from "../../contracts/wording";
import type { Printers } from "./printer";
import { filteredLine, problemLines, sections } from "./table";

export const datasetsPrinters: Printers = {
  convert: {
    text: ({ path, num_rows, num_skipped, num_filtered, problem_counts, problems }) =>
      sections(
        `Wrote ${formatCount(num_rows, "row")} to ${path}.`,
        filteredLine(num_filtered, problem_counts),
        num_skipped > 0 && `Skipped ${formatCount(num_skipped, "row")}:\n${problemLines(problems, 10, num_skipped)}`,
      ),
  },
};
