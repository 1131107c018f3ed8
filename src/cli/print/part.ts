import type { JobOptions, JobResult } from "../../contracts/job";
import type { partJob } from "../../contracts/parts";
import { formatCount } from "../../contracts/wording";
import type { Printer } from "./printer";

export const partPrinter: Printer<JobResult<typeof partJob>, JobOptions<typeof partJob>> = {
  text: ({ path, num_rows, reused }, { shard }) =>
    `Part ${shard} (${formatCount(num_rows, "row")}) ${reused ? "was finished already" : "is written"}: ${path}`,
};
