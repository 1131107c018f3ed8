// The three strings that each of axolotl's DPO types makes of a row.
import { field, isObject, type Json, type JsonObject, kindOf } from "../../../json/value";
import type { RowNote } from "../../encode/encoder";
import type { Message } from "../../records/record";
import type { Shape } from "../../records/shape";
import { strip } from "../../templates/strings";
import { crash } from "../failure";
import type { ChatTemplate } from "../profile";
import { cell, formatted, isTrue, printed, requiredCell, textIn } from "./python-row";
import type { DatasetSettings, PairFormats, PairPart, PairPrompt } from "./settings";

export type PairTexts = Record<"prompt" | "chosen" | "rejected", string>;
export type PairReader = (row: JsonObject, notes: RowNote[]) => PairTexts;

const ROLES = ["system", "user", "assistant", "tool"];
/** The user's turn before an answer that is rendered alone. An answer that is part of these words is found here first. */
const STAND_IN = { role: "user", content: "[[dummy_message]]" };

/** Nothing of a turn is kept but its role and its content. */
function turnOf(given: Json | undefined, path: string): Message {
  const fix = `Give each turn a content and a role: ${ROLES.join(", ")}. In DPO axolotl takes no other names.`;
  if (!isObject(given)) crash(`${path} is ${kindOf(given)}.`, fix, path);
  const { role, content = null } = given;
  if (typeof role !== "string") crash(`${path} has no role.`, fix, path);
  if (!ROLES.includes(role)) crash(`${path} has the role ${JSON.stringify(role)}.`, fix, path);
  return { role, content };
}

function turnsOf(given: Json, column: string): Message[] {
  if (!Array.isArray(given)) crash(`${column} is ${kindOf(given)}.`, "Make it a list of turns.", column);
  return given.map((turn, index) => turnOf(turn, `${column}[${index}]`));
}

/** With `isWhole`, each side is a whole conversation, and the prompt is the start of the chosen one. */
export function templatedPair(
  template: ChatTemplate,
  dataset: DatasetSettings,
  isWhole: boolean,
  shape: Shape,
): PairReader {
  const { chosenColumn = "chosen", rejectedColumn = "rejected", chat } = dataset;
  const { messagesColumn = "messages" } = chat;
  const render = (messages: Message[], generationPrompt: boolean): string =>
    template.render({ messages }, { generationPrompt, verbatim: true }).text;

  // What the template writes before the content is cut off, and is left to the generation prompt.
  function answerOf(row: JsonObject, column: string, key: string, notes: RowNote[]): string {
    const given = requiredCell(row, column, shape, key);
    const path = Array.isArray(given) ? `${column}[${Math.max(given.length - 1, 0)}]` : column;
    const turn = isWhole
      ? turnOf(turnsOf(given, column).at(-1), path)
      : typeof given === "string"
        ? { role: "assistant", content: given }
        : turnOf(Array.isArray(given) ? given.at(-1) : given, path);
    const content = textIn(turn.content, `${path}.content`);
    const text = render([STAND_IN, turn], false);
    const start = text.indexOf(content);
    if (start < 0) notes.push(answerNotFound(path));
    return strip(text.slice(start), "right");
  }

  function promptOf(row: JsonObject): Message[] {
    if (isWhole) return turnsOf(requiredCell(row, chosenColumn, shape, "field_chosen"), chosenColumn).slice(0, -1);
    const given = requiredCell(row, messagesColumn, shape, "field_messages");
    return typeof given === "string" ? [{ role: "user", content: given }] : turnsOf(given, messagesColumn);
  }

  return (row, notes) => ({
    prompt: render(promptOf(row), true),
    chosen: answerOf(row, chosenColumn, "field_chosen", notes),
    rejected: answerOf(row, rejectedColumn, "field_rejected", notes),
  });
}

function answerNotFound(path: string): RowNote {
  return {
    code: "trainer-alters-row",
    severity: "warning",
    message: `The template trims or rewrites ${path}, so axolotl does not find that answer, and trains on the template's last character in its place.`,
    fix: "Remove the white space around the answer, and any reasoning that the template moves.",
  };
}

export function promptedPair({ withSystem, prompt, chosen, rejected }: PairPrompt, shape: Shape): PairReader {
  function textOf(part: PairPart, row: JsonObject): string {
    if (typeof part === "string") return part;
    let path = part.columns.find((column) => cell(row, column, shape) !== undefined) ?? part.columns[0];
    let value = requiredCell(row, path, shape);
    for (const step of part.steps) {
      const inner =
        typeof step === "number"
          ? Array.isArray(value)
            ? value[step]
            : undefined
          : isObject(value)
            ? field(value, step)
            : undefined;
      path += typeof step === "number" ? `[${step}]` : `.${step}`;
      if (inner === undefined) crash(`It has no ${path}.`, "Set the dataset's type to one that fits the rows.", path);
      value = inner;
    }
    return printed(value);
  }
  return (row) => {
    const joined = (parts: PairPart[]): string => parts.map((part) => textOf(part, row)).join("");
    const start = withSystem && isTrue(field(row, "system")) ? withSystem : prompt;
    return { prompt: joined(start), chosen: joined(chosen), rejected: joined(rejected) };
  };
}

export function formattedPair(formats: PairFormats, shape: Shape): PairReader {
  const hasSystem = formats.prompt.format.includes("{system}");
  return (row) => {
    const textOf = (part: keyof PairTexts, others = {}): string =>
      formatted(formats[part].format, {
        ...others,
        [part]: requiredCell(row, formats[part].column, shape, `field_${part}`),
      });
    const system = field(row, formats.systemColumn);
    return {
      prompt: textOf("prompt", hasSystem ? { system: isTrue(system) ? system : "" } : {}),
      chosen: textOf("chosen"),
      rejected: textOf("rejected"),
    };
  };
}

/** A dataset with no type must hold the strings already. */
export function readyPair(shape: Shape): PairReader {
  return (row) => {
    const [prompt, chosen, rejected] = ["prompt", "chosen", "rejected"].map((column) => {
      const value = requiredCell(row, column, shape);
      if (typeof value === "string") return value;
      return crash(`${column} is ${kindOf(value)}.`, "Give the dataset the type chat_template.default.", column);
    });
    return { prompt, chosen, rejected };
  };
}
