import * as z from "zod";

/** Lines and rows count from 1. `path` is a place inside the row, such as `messages[3].content`. */
export const position = z.object({
  file: z.string(),
  line: z.int().optional(),
  row: z.int().optional(),
  path: z.string().optional(),
});
export type Position = z.infer<typeof position>;

export const problem = z.object({
  code: z.string(),
  severity: z.enum(["error", "warning", "info"]),
  message: z.string(),
  fix: z.string().optional(),
  at: position,
});
export type Problem = z.infer<typeof problem>;
