import * as z from "zod";
import type { ProblemCode } from "./problem-codes";

/** Lines and rows count from 1. `path` is a place inside the row, such as `messages[3].content`. */
export const position = z.object({
  file: z.string(),
  line: z.int().optional(),
  row: z.int().optional(),
  path: z.string().optional(),
});
export type Position = z.infer<typeof position>;

/** A way on, as data. The CLI words it as a flag or a command, and the editor shows it as a button. */
export const action = z.discriminatedUnion("kind", [
  /** Run again with this option of the job. With no value, the user chooses one. */
  z.object({ kind: z.literal("set-option"), option: z.string(), value: z.unknown().optional() }),
  /** Run again with consent to replace these files. */
  z.object({ kind: z.literal("replace"), paths: z.array(z.string()) }),
  /** Run another job on the same data. */
  z.object({ kind: z.literal("run-job"), job: z.string(), options: z.record(z.string(), z.unknown()).optional() }),
  z.object({ kind: z.literal("set-secret"), secret: z.enum(["hub-token", "api-key"]) }),
]);
export type Action = z.infer<typeof action>;

export const problem = z.object({
  // A stored report may hold a code that this release no longer gives, so any text is read.
  code: z.string() as z.ZodType<ProblemCode, string>,
  severity: z.enum(["error", "warning", "info"]),
  message: z.string(),
  fix: z.string().optional(),
  action: action.optional(),
  at: position,
});
export type Problem = z.infer<typeof problem>;
