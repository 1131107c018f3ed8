import { turnRenderedEmpty } from "../../encode/audit";
import { piecesOf } from "../../encode/pieces";
import { defineRule } from "../rule";

export default defineRule({
  code: "empty-user-turn",
  rank: 75,
  severity: "warning",
  summary: "A user's turn is empty, or renders empty",
  why: "The model learns to answer a question that it was never shown.",
  fix: "Fill in the turn or drop the row.",
  conversation({ messages, media }, report) {
    for (let turn = 0; turn < messages.length; turn++) {
      const { role, content } = messages[turn];
      if (role !== "user" || (typeof content === "string" && /\S/.test(content))) continue;
      // An image in a column may be the whole question.
      if (!media?.some(({ place }) => "path" in place) && piecesOf([messages[turn]]).length === 0)
        report({ what: "The user's turn is empty.", place: { turn, key: "content" } });
    }
  },
  encoded({ example, encoded: { lost } }, report) {
    if (!lost || example.kind !== "conversation") return;
    const turn = turnRenderedEmpty(example, lost, "user");
    const what = "The template writes nothing of what the user's turn holds.";
    if (turn !== undefined)
      report({ what, cause: what, fix: "Use a template that prints it.", place: { turn, key: "content" } });
  },
});
