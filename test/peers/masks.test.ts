// A derived mask is what the model writes: from the end of the generation prompt through the token that stops it.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test, vi } from "vitest";
import * as chat from "../../src/core/templates/chat";
import { encoderOf } from "../core/encode/support";
import { askPeer, realData } from "./support";

const script = (name) => join(import.meta.dirname, "templates", name);
const templates = [
  ...readdirSync(realData("templates")).map((file) => ["", realData(`templates/${file}`)]),
  ...(await askPeer(script("shipped.py"), "trl", "training")).map((path) => ["trl/", path]),
  ...(await askPeer(script("shipped.py"), "axolotl", "axolotl")).map((path) => ["axolotl/", path]),
]
  .filter(([, path]) => path.endsWith(".jinja"))
  .map(([owner, path]) => ({ name: owner + basename(path, ".jinja"), path, source: readFileSync(path, "utf8") }))
  .filter(({ source }) => !/\{%[-+]?\s*generation/.test(source));

/** The tokens at which these models stop, or which close an earlier answer in their place. */
const STOPS = [
  ...["</s>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<|end|>", "<|return|>", "<|call|>"],
  ...["<end_of_turn>", "<turn|>", "<|tool_response>", "<｜end▁of▁sentence｜>", "<|END_OF_TURN_TOKEN|>"],
  ...["<end_of_utterance>", "[|endofturn|]", "<|end_of_text|>", "<|endoftext|>", "<|user|>", "<|observation|>"],
];
/** One writes no stop token after a call, and the other writes a second, empty answer after it. */
const MISWRITE_CALLS = ["command-r-plus-tool-use", "deepseek-r1-distill-qwen"];
const variables = { bos_token: "<s>", eos_token: "</s>" };

/** One token for each UTF-16 unit, so that a mask is one over the text. */
const tokenizer = {
  config: { specialTokens: variables, stopIds: [] },
  addedTokens: STOPS.map((content, id) => ({ id, content, special: true })),
  encode: (text) => Uint32Array.from(text.split(""), (unit) => unit.charCodeAt(0)),
  encodeWithSpans(text) {
    const starts = Uint32Array.from(text.split("").keys());
    return { ids: this.encode(text), spans: { starts, ends: starts.map((start) => start + 1) } };
  },
};

const parameters = { type: "object", properties: { city: { type: "string", description: "A city" } }, required: [] };
const tools = [{ type: "function", function: { name: "weather", description: "Gets the weather.", parameters } }];

/** `S`ystem, `U`ser, `A`nswer, answer with `R`easoning, `C`all, two calls at once (`P`) and `T`ool's result. */
function rowOf(letters, more, spell = (given) => given) {
  const pending = [];
  const messages = [...letters].map((letter, index) => {
    const word = `word${index}x`;
    const call = (city) => {
      pending.push(`id${city}`.padEnd(9, "0").slice(0, 9));
      return { id: pending.at(-1), type: "function", function: { name: "weather", arguments: spell({ city }) } };
    };
    if (letter === "T") return { role: "tool", tool_call_id: pending.shift(), name: "weather", content: word };
    if (letter === "S" || letter === "U") return { role: letter === "S" ? "system" : "user", content: word };
    if (letter === "A") return { role: "assistant", content: word };
    if (letter === "R") return { role: "assistant", content: word, reasoning_content: "Hm.", thinking: "Hm." };
    return { role: "assistant", content: "", tool_calls: [...(letter === "P" ? [call("Oslo")] : []), call(word)] };
  });
  return {
    name: `${letters} ${JSON.stringify(more ?? "")}`,
    messages,
    ...(/[CP]/.test(letters) && { tools }),
    ...more,
  };
}

const rows = [
  ...["UA", "SUA", "UAUAUAUA", "SUAUAUA", "UR", "URUR", "UC", "UCTA", "SUCTCTAUA", "UPTTRUCTA", "UAAUA"].map((row) =>
    rowOf(row),
  ),
  rowOf("UCTCTAUA", undefined, JSON.stringify),
  {
    name: "parts",
    messages: rowOf("UAUA").messages.map((turn) => ({ ...turn, content: [{ type: "text", text: turn.content }] })),
  },
  ...[true, false].map((on) => rowOf("UAUR", { variables: { enable_thinking: on, thinking: on } })),
];
const theirs = await askPeer(script("prompts.py"), { templates: templates.map(({ path }) => path), rows, variables });
const renderings = vi.spyOn(chat, "renderChat");

test("there are the trainers' templates too", () => expect(templates.length).toBeGreaterThan(150));

test.each(templates.map((template, index) => [template.name, template, theirs[index]]))(
  "%s",
  (template, { source }, all) => {
    const encoder = encoderOf(tokenizer, source);
    for (const [position, { name, ...row }] of rows.entries()) {
      const { text, prompts } = all[position];
      if (text === null) continue;
      const conversation = { kind: "conversation", ...row };
      const encoded = encoder.encode(conversation);
      // Parts that were joined give another text than Python's.
      if (encoded.mends.length > 0) continue;
      expect.soft(encoded.text, name).toBe(text);
      expect.soft(encoded.maskSource, name).toBe("derived");
      if (!encoded.mask) continue;
      renderings.mockClear();
      encoder.encode(conversation);
      expect.soft(renderings.mock.calls.length, `${name}: renderings`).toBeLessThanOrEqual(3);
      for (const [index, { role }] of row.messages.entries()) {
        const word = text.indexOf(`word${index}x`);
        if (word < 0) continue;
        expect.soft(encoded.mask[word], `${name}: turn ${index}`).toBe(Number(role === "assistant"));
        const turn = encoded.trainedTurns.find(({ start, end }) => start <= word && word < end);
        if (!turn) continue;
        const prompt = prompts[index];
        // A template that rewrites earlier turns never showed the model this prompt. Its last words still mark the place.
        const tail = prompt?.slice(prompt.lastIndexOf(`word${index - 1}x`));
        const tailAt = tail?.startsWith("word") ? text.indexOf(tail) : -1;
        const start =
          prompt !== null && text.startsWith(prompt) ? prompt.length : tailAt < 0 ? -1 : tailAt + tail.length;
        if (start >= 0)
          expect.soft(text.slice(turn.start, word), `${name}: start ${index}`).toBe(text.slice(start, word));
        const rest = text.slice(word).split(`word${index + 1}x`)[0];
        const [stop] = STOPS.filter((token) => rest.includes(token)).sort((a, b) => rest.indexOf(a) - rest.indexOf(b));
        if (stop && !(row.messages[index].tool_calls && MISWRITE_CALLS.includes(template)))
          expect
            .soft(text.slice(word, turn.end), `${name}: end ${index}`)
            .toBe(rest.slice(0, rest.indexOf(stop) + stop.length));
      }
    }
  },
);
