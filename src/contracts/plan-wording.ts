// A plan in words, for the terminal and the editor. No zod here.
import type { JobResult } from "./job";
import type { planJob } from "./plan";
import { describeTrainer } from "./trainer-names";
import { formatCount, formatNumber, formatShare } from "./wording";

type Plan = JobResult<typeof planJob>;

const formatHours = (hours: number): string =>
  hours < 1 ? `${formatNumber(hours * 60, 1)} minutes` : `${formatNumber(hours, 1)} hours`;

export function planHeadline({ steps, tokens_per_step, hours, cost, estimated_because }: Plan): string {
  const time = hours === undefined ? "" : `, in ${formatHours(hours)}`;
  const price = cost === undefined ? "" : ` at a cost of ${formatNumber(cost, 2)}`;
  const about = estimated_because.length > 0 ? "About " : "";
  return `${about}${formatCount(steps, "step")} of ${formatNumber(tokens_per_step)} tokens${time}${price}.`;
}

export function planFacts(plan: Plan): [label: string, value: string][] {
  const { batch_size, gradient_accumulation, devices, epochs, max_length, pack } = plan.settings;
  const leftOut = [
    [plan.num_rows_cut, "cut"],
    [plan.num_dropped, "more dropped"],
    [plan.num_skipped, "more unusable"],
  ] as const;
  const limit = max_length === null ? "" : `, ${pack ? "packed to" : "of at most"} ${formatCount(max_length, "token")}`;
  return [
    ["Tokenizer", plan.tokenizer.name],
    [
      "Trainer",
      plan.trainer ? describeTrainer(plan.trainer) : "none chosen; steps as transformers' Trainer counts them",
    ],
    [
      "Rows",
      [
        formatNumber(plan.num_rows),
        ...leftOut.flatMap(([count, what]) => (count ? `${formatNumber(count)} ${what}` : [])),
      ].join(", "),
    ],
    ["Sequences", formatNumber(plan.num_sequences) + limit],
    [
      "Tokens",
      `${formatNumber(plan.total_tokens)} an epoch, ${formatNumber(plan.total_trained_tokens)} of them trained`,
    ],
    [
      "Step",
      `${formatCount(batch_size, "sequence")} × ${formatCount(gradient_accumulation, "batch", "batches")} × ${formatCount(devices, "device")}`,
    ],
    [
      "Epochs",
      `${formatNumber(epochs, Number.isInteger(epochs) ? 0 : 2)}, of ${formatCount(plan.steps_per_epoch, "step")}`,
    ],
    ["Padding", `${formatShare(plan.padding_share)} of a batch, on average`],
  ];
}
