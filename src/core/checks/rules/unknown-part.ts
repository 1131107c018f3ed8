import { contentParts, partType } from "../../encode/pieces";
import { mediaKindOfPart } from "../../records/media";
import { defineRule, quote } from "../rule";

const TEXT_TYPES = ["text", "input_text", "output_text", "thinking", "reasoning", "refusal"];

export default defineRule({
  code: "unknown-part",
  rank: 45,
  severity: "warning",
  summary: "A turn has a content part of a type that templates do not know",
  why: "A template refuses such a part, leaves it out or prints it as Python.",
  fix: "Write it as text, an image, a tool call or a tool turn, or remove it.",
  conversation({ messages }, report) {
    for (let turn = 0; turn < messages.length; turn++) {
      for (const [index, part] of contentParts(messages[turn])?.entries() ?? []) {
        const type = partType(part) ?? "";
        if (typeof part === "string" || TEXT_TYPES.includes(type) || mediaKindOfPart({ type })) continue;
        const what = type === "" ? "A part has no type." : `A part has the unknown type ${quote(type)}.`;
        report({ what, cause: what, place: { turn, key: `content[${index}]` } });
      }
    }
  },
});
