// Corpora that are made of the text corpus's words, each used once.
import { readFileSync } from "node:fs";

function jsonlOf(words, sizeInBytes, rowOf) {
  let [next, size] = [0, 0];
  const take = (count) => {
    next += count;
    return words.slice(next - count, next).join(" ");
  };
  const lines = [];
  while (size < sizeInBytes && next < words.length) {
    lines.push(`${JSON.stringify(rowOf(take, lines.length))}\n`);
    size += lines.at(-1).length;
  }
  return lines.join("");
}

export const DERIVED = {
  /** Exchanges of 4 to 14 and 4 to 24 words. */
  short: (words) =>
    jsonlOf(words, 100e6, (take, index) => ({
      messages: [
        { role: "user", content: take(4 + ((index * 7) % 11)) },
        { role: "assistant", content: take(4 + ((index * 13) % 21)) },
      ],
    })),

  /** Real tools and calls, with new words in every turn's text. */
  tools(words, bench) {
    const lines = readFileSync(bench.realData("chat/retail_tools_messages.jsonl"), "utf8").trimEnd().split("\n");
    return jsonlOf(words, 60e6, (take, index) => {
      const row = JSON.parse(lines[index % lines.length]);
      const reworded = (turn) => ({ ...turn, content: turn.content ? take(turn.content.split(" ").length) : "" });
      return { ...row, messages: row.messages.map(reworded) };
    });
  },
};
