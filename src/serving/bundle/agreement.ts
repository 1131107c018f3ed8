// How often the device's tokenizer and training's disagree.
import type { TokenizerAgreement } from "../../contracts/bundle";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { type Findings, quote } from "../findings";
import type { DeviceTokenizer } from "./device-tokenizer";

const MAX_EXAMPLES = 5;
const MAX_NAMED_TOKENS = 3;
const EXAMPLE_LENGTH = 8;

/** Each is a kind of text on which a lost pre-tokenizer or normalizer shows. */
const PROBES = [
  "The weaver counted the threads twice before she began.",
  "I don't think they'll mind; we've asked, haven't we?",
  "Order 1234567 costs $89.50 and ships on 2031-04-18.",
  "def total(rows):\n    if not rows:\n        return 0\n    return sum(rows)\n",
  "for (;;) {\n\t\tstep();\n}",
  '{"name": "loom", "sizes": [1, 20, 300]}',
  "a\n\nb",
  "Two  spaces,   three, and one at the end. ",
  " A leading space",
  "Line one\r\nLine two",
  "# Title\n\n- first\n  - nested\n",
  "https://example.com/a_b?c=1&d=2",
  "café é",
  "cafe\u0301, Straße, ﬁn, ２",
  "Привет, как дела?",
  "你好世界",
  "こんにちは、元気ですか。",
  "नमस्ते दुनिया",
  "مرحبا بالعالم",
  "Hello! 😊",
];

type Example = TokenizerAgreement["examples"][number];

export function measureAgreement(
  training: Tokenizer,
  device: DeviceTokenizer,
  texts: string[] | undefined,
): TokenizerAgreement {
  const unprintable = new Set<number>();
  for (let id = 0; id < training.info.vocab_size; id++) {
    if (training.idToToken(id) === undefined) continue;
    if (Buffer.compare(training.tokenBytes(id), device.bytesOf(id)) !== 0) unprintable.add(id);
  }

  const examples: Example[] = [];
  const measure = (sample: string[]): TokenizerAgreement["probes"] => {
    const counts = { num_texts: sample.length, num_encoded_differently: 0, num_printed_differently: 0 };
    for (const text of sample) {
      const [expected, actual] = [[...training.encode(text)], device.encode(text)];
      const longer = expected.length > actual.length ? expected : actual;
      const encodedAt = longer.findIndex((_, i) => expected[i] !== actual[i]);
      const printedAt = expected.findIndex((id) => unprintable.has(id));
      if (encodedAt >= 0) counts.num_encoded_differently++;
      if (printedAt >= 0) counts.num_printed_differently++;
      if (Math.max(encodedAt, printedAt) < 0 || examples.length === MAX_EXAMPLES) continue;
      const start = Math.max(0, (encodedAt < 0 ? printedAt : encodedAt) - 2);
      const [ids, deviceIds] = [expected, actual].map((all) => all.slice(start, start + EXAMPLE_LENGTH));
      examples.push({
        text: Buffer.concat(ids.map((id) => training.tokenBytes(id))).toString(),
        training: ids,
        device: deviceIds,
        printed: Buffer.concat(ids.map((id) => device.bytesOf(id))).toString(),
      });
    }
    return counts;
  };
  // The user's text first, so that the examples are theirs.
  const data = texts ? measure(texts) : null;
  const unprintable_tokens = [...unprintable].slice(0, MAX_NAMED_TOKENS).map((id) => training.idToToken(id) ?? "");
  return { probes: measure(PROBES), data, num_unprintable_tokens: unprintable.size, unprintable_tokens, examples };
}

export function checkAgreement(agreement: TokenizerAgreement, device: DeviceTokenizer, findings: Findings): void {
  const { probes, data, num_unprintable_tokens, unprintable_tokens, examples } = agreement;
  const shares = (key: keyof typeof probes): string =>
    [
      ...(data ? [`${formatNumber(data[key])} of your ${formatCount(data.num_texts, "text")}`] : []),
      `${probes[key]} of ${probes.num_texts} built-in probes`,
    ].join(" and ");
  const fix =
    device.kind === "sentencepiece"
      ? "Build a .litertlm with the tokenizer.json of training, which it holds unchanged."
      : "Bundle the tokenizer that the model was trained with.";
  if (probes.num_encoded_differently + (data?.num_encoded_differently ?? 0) > 0) {
    const example = examples.find(({ training, device }) => training.join() !== device.join());
    const message = `The device gets other ids than training did on ${shares("num_encoded_differently")}${example ? `, such as ${quote(example.text)}` : ""}.`;
    findings.warn("encoding-differs", message, fix);
  }
  if (num_unprintable_tokens > 0) {
    const named =
      unprintable_tokens.map((token) => quote(token)).join(", ") +
      (num_unprintable_tokens > MAX_NAMED_TOKENS ? ", …" : "");
    const message = `The device cannot print ${formatCount(num_unprintable_tokens, "token")} (${named}) as the text that they stand for, which garbles ${shares("num_printed_differently")}.`;
    findings.warn("printing-differs", message, fix);
  }
}
