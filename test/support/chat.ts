import { jsonl } from "./files";

const WORDS = "the loom weaves each thread into a cloth of tokens ñandú 织布机 ткань 42 3.14 \n ! 🧵".split(" ");

/** Seeded conversations of about 1 kB each. */
export function chatRows(count, first = 0) {
  let state = first + 1;
  const random = (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const text = () => Array.from({ length: 1 + random(160) }, () => WORDS[random(WORDS.length)]).join(" ");
  return Array.from({ length: count }, (_, index) => ({
    id: `row-${first + index}`,
    messages: ["user", "assistant"].map((role) => ({ role, content: text() })),
  }));
}

/** Several chunks of JSONL, with a broken line and a blank one in every thousand. */
export function manyChunks(numThousands = 12) {
  return Array.from({ length: numThousands }, (_, part) => `${jsonl(chatRows(998, part * 1000))}{"broken\n\n`).join("");
}
