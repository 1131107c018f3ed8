import * as z from "zod";
import { defineJob } from "./job";
import { forceOption } from "./options";

/** What `--shard I/N` runs in place of the job itself. */
export const partJob = defineJob({
  name: "part",
  summary: "Do one part of a job.",
  options: z.object({
    job: z.string(),
    options: z.record(z.string(), z.unknown()),
    shard: z.string().regex(/^\d+\/[1-9]\d*$/, "expected I/N, such as 0/8"),
    out: z.string().min(1),
    force: forceOption,
  }),
  result: z.object({ path: z.string(), index: z.int(), count: z.int(), num_rows: z.int(), reused: z.boolean() }),
});

export const mergeJob = defineJob({
  name: "merge",
  summary: "Join the parts that --shard I/N wrote into the result of the whole job.",
  positional: "parts",
  options: z.object({
    parts: z
      .array(z.string())
      .min(1)
      .meta({ description: "Every part, in any order, or their folder.", holds: "path", value: "PART" }),
    out: z.string().min(1).optional().meta({ description: "Where the job writes its output.", holds: "path" }),
    force: forceOption,
  }),
  result: z.object({ job: z.string(), options: z.record(z.string(), z.unknown()), result: z.unknown() }),
});
export type MergeResult = z.infer<typeof mergeJob.result>;
