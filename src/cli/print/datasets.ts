import { formatCount } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections } from "./table";

export const datasetsPrinters: Printers = {
  convert: {
    text: ({ path, num_rows, num_skipped, problems }) =>
      sections(
        `Wrote ${formatCount(num_rows, "row")} to ${path}.`,
        num_skipped > 0 && `Skipped ${formatCount(num_skipped, "row")}:\n${problemLines(problems, 10, num_skipped)}`,
      ),
  },
};
