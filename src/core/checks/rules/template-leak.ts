import { parseJson } from "../../../json/parse";
import { stringifyJson } from "../../../json/stringify";
import { isObject, type Json, keysOf } from "../../../json/value";
import { callsOf, functionOf } from "../../records/calls";
import type { Conversation } from "../../records/record";
import { cached, defineRule, type Model, quote, type Report } from "../rule";

const PRINTS_NONE = 'The template prints "None" for a field that is null or missing.';

export default defineRule({
  code: "template-leak",
  rank: 190,
  severity: "error",
  summary: "The template prints None, or a Python list or dict",
  why: "The model is trained on Python's spelling of a value, as if it were text.",
  fix: "Give the field as a string, or mend the template.",
  encoded({ example, encoded, model }, report) {
    if (example.kind !== "conversation") return;
    const [leak] = model.encoder.leaks(example);
    if (!leak) checkOtherFields(example, encoded.text, model, report);
    else if (leak.olderOnly) {
      const what =
        'The template prints "None" for the null content, in transformers 5.17 and others that pass nulls on.';
      report({ what, cause: what, fix: 'Write "" in place of null.', place: leak.place });
    } else
      report({
        what: `The template prints a Python value: ${quote(leak.printed)}.`,
        cause: "The template prints Python values.",
        place: leak.place,
      });
  },
});

/** The audit follows contents and arguments. A template may print any other field, or one that is missing. */
function checkOtherFields(conversation: Conversation, text: string, model: Model, report: Report): void {
  const isLeaked = (spelling: string, allowed = 0): boolean => {
    const count = occurrences(text, spelling);
    if (count <= allowed) return false;
    const row = stringifyJson({ ...conversation, media: undefined } as Json);
    const inRow = occurrences(row, spelling);
    if (count <= allowed + inRow) return false;
    if (inRow === 0) return true;
    // A template may print the row's own words twice, as Hermes does with a tool's description.
    const reworded = model.encoder.render(parseJson(row.replaceAll(spelling, "x")) as unknown as Conversation);
    return "problem" in reworded || occurrences(reworded.text, spelling) > allowed;
  };
  const { messages, tools = [] } = conversation;
  for (let turn = 0; turn < messages.length; turn++) {
    for (const key in messages[turn]) {
      const spelling = key === "content" ? undefined : pythonStart(messages[turn][key]);
      if (spelling === undefined || !isLeaked(spelling)) continue;
      const what = `The template prints a Python value: ${quote(text.slice(text.indexOf(spelling)))}.`;
      report({ what, cause: "The template prints Python values.", place: { turn, key } });
      return;
    }
  }
  const ownNones = nonesIn(model);
  if (!isLeaked("None", ownNones)) return;
  // Templates that write calls and tools as Python spell a null there so on purpose.
  const given = messages.flatMap((message) => callsOf(message).map((call) => functionOf(call)?.arguments ?? 0));
  if (isLeaked("None", ownNones + occurrences(stringifyJson([tools, given]), "null")))
    report({ what: PRINTS_NONE, cause: PRINTS_NONE });
}

/** How Python's `repr` of a dict, or of a list of dicts, begins. */
function pythonStart(value: Json | undefined): string | undefined {
  if (isObject(value)) return keysOf(value).length > 0 ? `{'${keysOf(value)[0]}': ` : undefined;
  const inner = Array.isArray(value) ? pythonStart(value[0]) : undefined;
  return inner && `[${inner}`;
}

function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** How often a template's text and strings hold "None", its code aside. */
const nonesIn = cached(({ templateSource }: Model) => {
  const printed = templateSource
    .replace(/\{#.*?#\}/gs, "")
    .replace(/\{[{%].*?[}%]\}/gs, (code) => code.match(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gs)?.join(" ") ?? "");
  return occurrences(printed, "None");
});
