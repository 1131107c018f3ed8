import { isObject, type Json, type JsonObject } from "../../json/value";
import type { Message } from "../records/record";
import { type Item, listAt, numberAt, objectAt, pairsOf, type SourceRules, stringAt } from "./item";
import type { Side } from "./pair";

export function isTreeRow(row: Json): boolean {
  return isObject(row) && isObject(row.prompt) && "text" in row.prompt && "replies" in row.prompt;
}

function turnOf(node: JsonObject, path: string): Message {
  return { role: node.role === "assistant" ? "assistant" : "user", content: stringAt(node.text, `${path}.text`) };
}

function isRemoved(node: JsonObject): boolean {
  return node.deleted === true || node.review_result === false;
}

/** Pairs the ranked assistant replies to every turn of an OASST tree; the thread down to that turn is the prompt. */
export function readTreeRow(row: Json, rules: SourceRules): Item[] {
  const items: Item[] = [];
  const visit = (node: JsonObject, path: string, before: Message[], isUnderRemoved: boolean): void => {
    const thread = [...before, turnOf(node, path)];
    const isThreadRemoved = isUnderRemoved || isRemoved(node);
    const replies = listAt(node.replies ?? [], `${path}.replies`).map((reply, place) => {
      const replyPath = `${path}.replies[${place}]`;
      return { reply: objectAt(reply, replyPath), path: replyPath };
    });
    const ranked = replies.filter(({ reply }) => reply.role === "assistant" && (reply.rank ?? null) !== null);
    const answers: Side[] = ranked.map(({ reply, path }) => [turnOf(reply, path)]);
    const removed = new Set(answers.filter((_, place) => isThreadRemoved || isRemoved(ranked[place].reply)));
    const scores = ranked.map(({ reply, path }) => -numberAt(reply.rank, `${path}.rank`));
    for (const item of pairsOf(thread, answers, scores, rules)) {
      if (item.kind === "pair" && (removed.has(item.chosen) || removed.has(item.rejected))) item.dropped = "deleted";
      items.push(item);
    }
    for (const { reply, path } of replies) visit(reply, path, thread, isThreadRemoved);
  };
  visit(objectAt(objectAt(row, "").prompt, "prompt"), "prompt", [], false);
  return items;
}
