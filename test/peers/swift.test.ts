// Rows in the forms that ms-swift reads, against its own ids and labels.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toRecord } from "../../src/core/records/read";
import { examplesOf } from "../../src/core/records/record";
import { detectShape } from "../../src/core/records/shape";
import { encoderOf } from "../core/encode/support";
import { A, S, tools, U } from "../core/records/dialects";
import { load } from "../core/tokenizer/support";
import { packagedTokenizer, scratchFile, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

const cities = ["Oslo", "Lima"];
const exchange = [U("2+2?"), A("4")];
const rows = {
  "a turn with no loss": { messages: [U("2+0?"), A("99", { loss: false }), U("Again"), A("2")] },
  "a turn whose loss has the scale 0": { messages: [U("2+0?"), A("99", { loss_scale: 0 }), U("Again"), A("2")] },
  exchanges: { conversation: [{ human: "2+2?", assistant: "4" }], system: "Be brief." },
  "a query with its history": { system: "Be brief.", query: "2+2?", response: "4", history: [["Hi", "Hello"]] },
  "calls and results as turns": {
    tools: JSON.stringify(tools),
    messages: [
      S("Be brief."),
      U("Weather?"),
      ...cities.map((city) => ({
        role: "tool_call",
        content: JSON.stringify({ name: "weather", arguments: { city } }),
      })),
      ...cities.map((city) => ({ role: "tool_response", content: `Rain in ${city}` })),
      A("Wet."),
    ],
  },
  "Anthropic's blocks, with the results out of order": {
    messages: [
      U([{ type: "text", text: "Weather?" }]),
      A(cities.map((city) => ({ type: "tool_use", id: city, name: "weather", input: { city } }))),
      U(cities.toReversed().map((city) => ({ type: "tool_result", tool_use_id: city, content: `Rain in ${city}` }))),
      A([{ type: "text", text: "Wet." }]),
    ],
  },
  "a rejected response": { messages: exchange, rejected_response: "22" },
  "rejected messages": { messages: exchange, rejected_messages: [U("2+2?"), A("5")] },
};

const model = scratchFolder();
cpSync(packagedTokenizer("qwen3"), model, { recursive: true, dereference: true });
scratchFile("config.json", '{"model_type": "qwen2", "architectures": ["Qwen2ForCausalLM"]}', model);
const encoder = encoderOf(await load(model), readFileSync(realData("templates/qwen-2.5.jinja"), "utf8"));
const input = { model, template: "qwen2_5", rows: Object.values(rows) };
const theirs = await askPeer(join(import.meta.dirname, "templates/ms_swift.py"), input, "swift");
const [END, LINE_BREAK] = encoder.tokenizer.encode("<|im_end|>\n");

test.each(Object.keys(rows).map((name, index) => [name, theirs[index]]))("%s", (name, expected) => {
  const sides = examplesOf(toRecord(rows[name], detectShape([rows[name]])).record).map((side) => encoder.encode(side));
  expect(
    sides.map(({ ids, mask }) => ({ ids: [...ids], labels: [...ids].map((id, at) => (mask[at] ? id : -100)) })),
  ).toEqual(
    // ms-swift also trains the line break after an end token, which the model never writes.
    expected.map(({ ids, labels }) => ({
      ids,
      labels: labels.map((label, at) => (label === LINE_BREAK && ids[at - 1] === END ? -100 : label)),
    })),
  );
});
