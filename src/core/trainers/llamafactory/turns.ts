// Puts turns into a template's slots, and tokenizes each slot alone.
import { isObject, type Json } from "../../../json/value";
import type { EncodeOptions } from "../../encode/encoder";
import { TemplateError } from "../../templates/errors";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, refuse } from "../failure";
import { type Piece, textPiece, tokenPiece } from "../sequence";
import { isTruthy, item, loads } from "./python-values";
import { type Sample, type Turn, textOf } from "./rows";
import { CONTENT, type Slot, type SlotTemplate, type ToolFormat, type Unread } from "./template";
import { callsText, toolsText } from "./tool-formats";

export interface TextTurn extends Turn {
  content: string;
}

/** The first stretch from `open` to `close`, at or after `from`. */
export function between(
  text: string,
  [open, close]: [string, string],
  from = 0,
): { start: number; end: number } | undefined {
  const start = text.indexOf(open, from);
  const closing = start < 0 ? -1 : text.indexOf(close, start + open.length);
  return closing < 0 ? undefined : { start, end: closing + close.length };
}

function replacedOnce(text: string, mark: string, value: string): string {
  const at = text.indexOf(mark);
  return at < 0 ? text : text.slice(0, at) + value + text.slice(at + mark.length);
}

function readable(format: ToolFormat | Unread, path: string): ToolFormat {
  return "reason" in format ? refuse(format.reason, undefined, path) : format;
}

/** What Python would raise inside a tool format is a crash of the trainer. */
function formatting(path: string, fix: string, write: () => string): string {
  try {
    return write();
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return crash(`Its tool format raises ${error.kind}: ${error.message.replace(/\.$/, "")}.`, fix, path);
  }
}

export class TurnEncoder {
  /** The slots that hold no content, without spans and with them. */
  private readonly constants = [new Map<Slot, Piece>(), new Map<Slot, Piece>()];
  /** Rows often share their system message and tools, which may be most of their text. */
  private last?: { system: Json; tools: Json; spans?: boolean; text: string; pieces: Piece[] };

  constructor(
    private readonly template: SlotTemplate,
    private readonly tokenizer: Tokenizer,
    private readonly now: Date,
  ) {}

  /** The pieces of each turn. The first turn's begin with the prefix and the system message. */
  encode(turns: TextTurn[], sample: Sample, options: EncodeOptions): Piece[][] {
    const opening = this.opening(sample, options);
    return turns.map((turn, index) =>
      index > 0 ? this.turn(turn, index, options) : [...opening.pieces, ...this.turn(turn, 0, options, opening.text)],
    );
  }

  turn({ role, content, path }: TextTurn, index: number, options: EncodeOptions, systemText = ""): Piece[] {
    const { template } = this;
    switch (role) {
      case "user":
        return this.pieces(template.user, systemText + content, options, this.isLlama2 ? undefined : index >> 1);
      case "function":
        return this.pieces(template.call.slots, this.calls(content, path), options);
      case "system":
        return crash(`${path} is a system message.`, "Make it an answer.", path);
      default:
        return this.pieces(template[role], content, options);
    }
  }

  constant(slot: Slot, options: EncodeOptions): Piece {
    const known = this.constants[options.spans ? 1 : 0];
    let piece = known.get(slot);
    if (!piece) {
      piece = typeof slot === "string" ? textPiece(this.tokenizer, slot, options) : this.token(slot, options);
      known.set(slot, piece);
    }
    return piece;
  }

  /** That class puts the system message inside the first user turn. */
  private get isLlama2(): boolean {
    return this.template.className === "Llama2Template";
  }

  private token(slot: Exclude<Slot, string>, options: EncodeOptions): Piece {
    const { tokenizer } = this;
    const spelling = "token" in slot ? slot.token : tokenizer.config.specialTokens[slot.special];
    if (spelling === undefined) return textPiece(tokenizer, "", options);
    const id = tokenizer.tokenToId(spelling) ?? tokenizer.tokenToId(tokenizer.config.specialTokens.unk_token ?? "");
    if (id !== undefined) return tokenPiece(tokenizer, id);
    return crash(
      `The template needs the token ${spelling}, which the tokenizer lacks.`,
      "Choose this model's template.",
    );
  }

  private pieces(slots: Slot[], content: string, options: EncodeOptions, round?: number): Piece[] {
    return slots.map((slot) => {
      if (typeof slot !== "string" || !slot.includes("{{")) return this.constant(slot, options);
      const text = replacedOnce(slot, CONTENT, content);
      return textPiece(this.tokenizer, round === undefined ? text : replacedOnce(text, "{{idx}}", `${round}`), options);
    });
  }

  private opening({ system, tools }: Sample, options: EncodeOptions): { text: string; pieces: Piece[] } {
    const { last, template } = this;
    if (last && last.system === system && last.tools === tools && last.spans === options.spans) return last;
    const pieces = template.prefix.map((slot) => this.constant(slot, options));
    const own = isTruthy(system) ? textOf(system, "system") : template.defaultSystem;
    let text = "";
    if (own || isTruthy(tools)) {
      const content = own + (isTruthy(tools) ? this.tools(tools) : "");
      if (this.isLlama2) text = replacedOnce(template.system[0] as string, CONTENT, content);
      else pieces.push(...this.pieces(template.system, content, options));
    }
    this.last = { system, tools, spans: options.spans, text, pieces };
    return this.last;
  }

  private tools(tools: Json): string {
    const fix = "Make tools a string that holds a JSON list of functions, each with a name and parameters.";
    if (typeof tools !== "string")
      return crash(
        `tools is ${isObject(tools) ? "an object" : "no string"}.`,
        `${fix} Or set "formatting": "openai".`,
        "tools",
      );
    const how = this.template.tools;
    if ("slot" in how) return replacedOnce(how.slot, CONTENT, tools);
    return formatting("tools", fix, () => toolsText(readable(how.format, "tools"), loads(tools, "tools"), this.now));
  }

  /** The calls are JSON: all of the turn but a thought, or else what stands between the marks of a call. */
  private calls(content: string, path: string): string {
    const { call, thoughtWords, toolCallWords } = this.template;
    if (!call.format) return content;
    const marked = this.isLlama2 ? undefined : between(content, toolCallWords);
    const found = marked ?? (this.isLlama2 ? undefined : between(content, thoughtWords));
    const stretch = found ? content.slice(found.start, found.end) : "";
    const rest = stretch ? content.replaceAll(stretch, "") : content;
    const json = marked ? stretch.slice(toolCallWords[0].length, -toolCallWords[1].length) : rest;
    const format = readable(call.format, path);
    const written = formatting(path, "Make the turn JSON with a name and an object of arguments.", () => {
      const parsed = loads(json, path);
      const calls = Array.isArray(parsed) ? parsed : [parsed];
      return callsText(
        format,
        calls.map((one) => ({ name: item(one, "name"), args: item(one, "arguments") })),
      );
    });
    return (marked ? rest : stretch) + written;
  }
}
