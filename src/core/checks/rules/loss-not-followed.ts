import { unfollowedIn } from "../../records/loss";
import { defineRule } from "../rule";

export default defineRule({
  code: "loss-not-followed",
  rank: 96,
  severity: "warning",
  summary: "The row says something of the loss or attention, such as a fractional weight, that labels cannot hold",
  why: "The counts and exported labels differ from those of a trainer that follows it.",
  fix: "Train on the rows themselves with a trainer that reads it, or remove it.",
  example({ example }, report) {
    for (const { what, place } of unfollowedIn(example)) report({ what, cause: what, place });
  },
});
