// The row browser's jobs, which only the editor runs.
import * as z from "zod";
import { defineJob } from "./job";
import { dataOptions, modelOptions, sourceOptions, trainerOptions } from "./options";
import type { RowQuery, RowsReply, Selection } from "./rows-view";

const browseOptions = { ...sourceOptions, ...modelOptions, ...trainerOptions, map: dataOptions.map };
const cacheName = z.string().regex(/^[\da-f]+$/);

export const rowsJob = defineJob({
  name: "rows",
  summary: "Give some rows of a dataset of any size. It keeps the dataset open between calls.",
  options: z.object({
    ...browseOptions,
    countTokens: z.boolean().default(false),
    indexTo: z.int().optional().describe("Extend the index toward this row, for a moment."),
    page: z
      .object({ start: z.int().nonnegative(), selection: cacheName.optional(), search: z.string().default("") })
      .optional(),
    row: z.int().positive().optional(),
    wholeText: z.boolean().default(false).describe("Leave nothing out of the row's raw text."),
  }),
  result: z.custom<RowsReply>(),
});

export const selectRowsJob = defineJob({
  name: "select-rows",
  summary: "Search, filter and sort a dataset's rows.",
  options: z.object({ ...browseOptions, workers: dataOptions.workers, key: cacheName, query: z.custom<RowQuery>() }),
  result: z.custom<Selection>(),
});
