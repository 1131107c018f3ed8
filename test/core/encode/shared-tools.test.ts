import { expect, test } from "vitest";
import { parseJson } from "../../../src/json/parse";
import { variant } from "../tokenizer/small";
import { load } from "../tokenizer/support";
import { encoderOf } from "./support";

const TEMPLATE = `{% if messages[0].content != "hide" %}{% for tool in tools %}
{{ tool | tojson(indent=2) if messages[0].content == "indent" else tool | tojson(sort_keys=messages[0].content == "sort") }}
{% endfor %}{% endif %}{% for m in messages %}[{{ m.role }}] {{ m.content }}{% endfor %}`;

const TOOLS = [
  '[{"name": "find", "description": "Finds é.", "limit": 1}]',
  '[{"name": "find", "description": "Finds é.", "limit": 1.0}]',
  '[{"name": "find", "limit": 1.0, "description": "Finds é."}]',
  '[{"name": "find", "2": 0, "1": 0}]',
  '[{"name": "find", "1": 0, "2": 0}]',
  '[{"name": "find", "1": 0, "2": 0}, {"name": "stop"}]',
  "[]",
];

test("a row whose tools are those of the rows before it is encoded as it is alone", async () => {
  const tokenizer = await load(variant("byte-level", {}));
  const shared = encoderOf(tokenizer, TEMPLATE);
  let numLosing = 0;
  for (const tools of TOOLS) {
    for (const content of ["plain", "plain", "plain", "indent", "sort", "hide", "plain"]) {
      const row = () => ({ kind: "conversation", messages: [{ role: "user", content }], tools: parseJson(tools) });
      const encoded = shared.encode(row());
      expect(encoded).toEqual(encoderOf(tokenizer, TEMPLATE).encode(row()));
      if (encoded.lost) numLosing++;
    }
  }
  expect(numLosing).toBe(TOOLS.length - 1);
});
