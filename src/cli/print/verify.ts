import { describeTrainer } from "../../contracts/trainer-names";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections } from "./table";

const NUM_SHOWN = 5;

export const verifyPrinters: Printers = {
  verify: {
    text(result) {
      const { num_equal, num_different, num_missing, num_extra, num_skipped, num_dropped, trainer } = result;
      const counts = [
        `${formatCount(num_equal, "row")} equal`,
        num_different > 0 && `${formatNumber(num_different)} different`,
        num_missing > 0 && `${formatNumber(num_missing)} predicted and not saved`,
        num_extra > 0 && `${formatNumber(num_extra)} saved and not predicted`,
        num_dropped > 0 && `${formatNumber(num_dropped)} expected to be dropped`,
        num_skipped > 0 && `${formatNumber(num_skipped)} with no prediction`,
      ];
      const compared = result.labels_compared ? "ids and labels" : "ids alone, since no labels were saved,";
      const rules = trainer ? `the rules of ${describeTrainer(trainer)}` : "Tokenloom's own rules";
      return sections(
        problemLines(result.problems, NUM_SHOWN, num_different + num_missing + num_extra + num_skipped),
        `${counts.filter(Boolean).join(", ")}.\nCompared ${compared} with ${result.tokenizer.name} and ${rules}.`,
      );
    },
    foundErrors: (result) => result.num_different + result.num_missing + result.num_extra > 0,
  },
};
