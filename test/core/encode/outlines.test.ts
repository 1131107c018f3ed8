import { describe, expect, test } from "vitest";
import { added, variant } from "../tokenizer/small";
import { load } from "../tokenizer/support";
import { compareWithPlainPath } from "./outline-cases";
import { encoderOf } from "./support";

const looping = (content, header = "") =>
  `{% for m in messages %}[{{ m.role }}] ${content}<s>{{ "\\n" }}{% endfor %}{% if add_generation_prompt %}[assistant] ${header}{% endif %}`;

const FOLLOWED = {
  "a copy": looping("{{ m.content }}"),
  "contents between markers":
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}<s>{% endfor %}{% if add_generation_prompt %}<s>assistant\n{% endif %}",
  "a trim": looping("{{ m.content | trim }}."),
  "a search": looping(`{{ m.content.split("</think>")[-1].lstrip("\\n") if "<think>" not in m.content else "" }}`),
  "a test for emptiness": looping(`{{ m.content if m.content | length > 0 and m.content != "None" else "-" }}`),
  "a prompt that opens a tag": looping("{{ m.content }}", "<think>"),
  "generation blocks": looping(
    `{% if m.role == "assistant" %}{% generation %}{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}`,
  ),
};

const kinds = {
  "byte-level, with no space put first": {
    pre_tokenizer: { type: "ByteLevel", add_prefix_space: false },
    added_tokens: [added("<s>")],
  },
  "byte-level": {
    normalizer: { type: "NFC" },
    pre_tokenizer: { type: "ByteLevel", add_prefix_space: true },
    added_tokens: [added("<s>")],
  },
  "byte-fallback": { added_tokens: [added("<s>")] },
};

describe.each(Object.keys(kinds))("with a %s tokenizer", async (kind) => {
  const tokenizer = await load(variant(kind.split(",")[0], kinds[kind]));

  test.each(Object.entries(FOLLOWED))("%s is outlined, with the plain path's results", async (_, source) => {
    expect(await compareWithPlainPath(tokenizer, source)).toBeGreaterThan(0.2);
  });

  test.each(["last", "all"])("so is training on %s", async (trainOn) => {
    expect(await compareWithPlainPath(tokenizer, FOLLOWED["a trim"], { trainOn })).toBeGreaterThan(0.2);
  });
});

test.each([
  "{{ m.content | upper }}",
  "{{ m.content | tojson }}",
  "{{ [m.content] }}",
  '{{ "" | safe + m.content }}',
  "{{ m.content }}{{ m.content }}",
  "{{ m.content[:40] }}",
  '{{ m.content.strip("x") }}',
  "{{ m.content }}{{ m.content | length }}",
  '{{ m.content }}{{ "!" if m.content | length > 90 }}',
  '{{ m.content }}{{ "!" if m.content[0] == "x" }}',
  '{{ m.content }}{{ "!" if m.content is lower }}',
  '{{ m.content }}{{ "!" if m.content < "m" }}',
  '{{ m.content }}{{ "!" if m.content in ["x"] }}',
  '{{ m.content }}{{ "!" if "x" in [m.content] }}',
  '{{ m.content }}{{ "!" if "x" in {m.content: 1} }}',
  '{{ m.content }}{{ "!" if "]x" in "]" + m.content }}',
  '{{ m.content }}{{ "!" if "x" in m | string }}',
  '{{ m.content }}{{ "!" if m == messages[0] }}',
  '{{ m.content }}{{ "!" if m.content == messages[0].content }}',
  '{{ m.content }}{{ "!" if m.content.startswith(("x", "y")) }}',
  "{{ m.content }}{{ loop.changed(m.content) }}",
  '{{ m.content }}{{ messages | selectattr("content", "eq", "x") | list | length }}',
  '{{ m.content }}{% set f = m.content.find %}{{ f("x") }}',
  '{{ m.content }}{% for c in m.content %}{{ "!" if c == "y" }}{% endfor %}',
])("a template with %s has no outline", async (content) => {
  const tokenizer = await load(variant("byte-fallback", kinds["byte-fallback"]));
  const turns = ["user", "assistant"].map((role) => ({ role, before: "", after: "" }));
  expect(encoderOf(tokenizer, FOLLOWED["a copy"]).outline(turns)).toBeDefined();
  expect(encoderOf(tokenizer, looping(content)).outline(turns)).toBeUndefined();
});
