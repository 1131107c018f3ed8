import * as z from "zod";
import { defineJob } from "./job";
import { sourceOptions } from "./options";

export const columnsJob = defineJob({
  name: "columns",
  summary: "List what a mapping can name in a dataset's first rows, with some values of each.",
  options: z.object(sourceOptions),
  result: z.array(
    z.object({
      path: z.string(),
      /** A place inside a column. A column's own name may hold a dot too. */
      isInner: z.boolean(),
      kind: z.string(),
      examples: z.array(z.string()),
    }),
  ),
});
