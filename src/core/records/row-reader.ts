import type { MapField } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { isObject, type Json, type JsonObject } from "../../json/value";
import { holdsBlocks } from "./blocks";
import { columnAt, isFilled, readList, valueAt } from "./column";
import { contentText } from "./content";
import type { Origin } from "./drafts";
import { MEDIA_OF_FIELD, mediaInCell, mediaInParts, mediaKindOfColumn } from "./media";
import { readTurn, readTurns, type TurnReading } from "./read-turns";
import type { Completion, Conversation, Media, Message, PlainText } from "./record";
import { wrongKind } from "./row-fault";
import type { Shape } from "./shape";
import { GEMINI_SYSTEM_KEYS } from "./signatures";
import { asFunctionTools } from "./tools";
import { holdsTurns, isTurn } from "./turns";

const DIALECT_SHAPES: ReadonlySet<Shape["name"]> = new Set([
  "anthropic",
  "openai_responses",
  "gemini",
  "gemini_preference",
  "bedrock",
  "bedrock_preference",
  "swift",
  "swift_preference",
]);

/** Reads the fields of one row, noting what it mends. Each method throws `RowFault`. */
export class RowReader {
  readonly mends: string[];
  private readonly reading: TurnReading;

  constructor(
    private readonly row: Json,
    readonly shape: Shape,
    origins?: Map<Message, Origin>,
    reading?: TurnReading,
  ) {
    const isDialect = shape.name !== "messages" && DIALECT_SHAPES.has(shape.name);
    this.reading = reading ?? {
      keys: shape.turnKeys,
      isDialect,
      mends: [],
      origins,
      hasParts: false,
      metDialect: false,
    };
    this.mends = this.reading.mends;
  }

  /** A reader that takes a field from the first of these keys that the row fills. */
  with(field: MapField, keys: string[]): RowReader {
    const key = keys.find((name) => isFilled(this.cell(name)));
    if (key === undefined) return this;
    const shape = { ...this.shape, columns: { ...this.shape.columns, [field]: columnAt(key) } };
    return new RowReader(this.row, shape, undefined, this.reading);
  }

  get(field: MapField): Json | undefined {
    const column = this.shape.columns[field];
    return column && valueAt(this.row, column, this.mends);
  }

  /** A column that has one name, and is no field of `--map`. */
  cell(key: string): Json | undefined {
    return valueAt(this.row, columnAt(key), this.mends);
  }

  pathOf(field: MapField): string {
    return this.shape.columns[field]?.path ?? field;
  }

  has(field: MapField): boolean {
    return isFilled(this.get(field));
  }

  text(field: MapField): string {
    const value = this.get(field);
    if (typeof value === "string") return value;
    const isGathered = Array.isArray(value) && this.shape.columns[field]?.steps.includes(null);
    if (isGathered && value.every((item) => typeof item === "string")) return value.join("\n\n");
    throw wrongKind(this.pathOf(field), value, "a string");
  }

  list(field: MapField, expected: string): Json[] {
    return readList(this.get(field), this.pathOf(field), expected, this.mends);
  }

  turns(field: MapField): Message[] {
    return readTurns(this.get(field), this.pathOf(field), this.reading);
  }

  turnAt(turn: Json, path: string): Message[] {
    return readTurn(turn, path, this.reading);
  }

  placed(message: Message, path: string): Message {
    this.reading.origins?.set(message, { path });
    return message;
  }

  private textTurn(field: MapField, role: string): Message {
    return this.placed({ role, content: this.text(field) }, this.pathOf(field));
  }

  /** A list of turns, one turn, or the text of one turn by `role`. */
  turnsOrText(field: MapField, role: string): Message[] {
    const value = this.get(field);
    const isTurnCell = typeof value === "string" && this.shape.name === "sharegpt_preference";
    const single = isTurnCell ? parseCell(value) : value;
    if (isObject(single)) return this.turnAt(single, this.pathOf(field));
    return Array.isArray(value) || holdsTurns(value) ? this.turns(field) : [this.textTurn(field, role)];
  }

  history(): Message[] {
    if (!this.has("history")) return [];
    return this.list("history", "a list of [user, assistant] pairs").flatMap((pair, index) => {
      const path = `${this.pathOf("history")}[${index}]`;
      if (isObject(pair)) return this.turnAt(pair, path);
      if (!Array.isArray(pair) || pair.length !== 2 || pair.some((text) => typeof text !== "string"))
        throw wrongKind(path, pair, "a pair of strings");
      return ["user", "assistant"].map((role, side) => this.placed({ role, content: pair[side] }, `${path}[${side}]`));
    });
  }

  /** Alpaca's turns before the answer. */
  instructionTurns(): Message[] {
    const content = this.text("instruction") + (this.has("input") ? `\n${this.text("input")}` : "");
    return [...this.history(), this.placed({ role: "user", content }, this.pathOf("instruction"))];
  }

  /** Every turn of a row that holds one conversation, in whichever columns. */
  allTurns(): Message[] {
    const { columns, name } = this.shape;
    if (columns.instruction) return [...this.instructionTurns(), this.textTurn("output", "assistant")];
    if (columns.user) {
      const exchange = (["user", "assistant"] as const).flatMap((role) => {
        const value = this.get(role);
        return Array.isArray(value) && isTurn(value[0]) ? this.turns(role) : [this.textTurn(role, role)];
      });
      return [...this.history(), ...exchange];
    }
    if (!columns.completion) return this.turns("messages");
    const request = name === "openai_responses" ? this.turnsOrText("messages", "user") : this.turns("messages");
    const answer = this.get("completion");
    const isAnswered = isFilled(answer) && !(Array.isArray(answer) && answer.length === 0);
    return isAnswered ? [...request, ...this.turnsOrText("completion", "assistant")] : request;
  }

  /** Adds what the row holds beside its turns: the system prompt, tools, documents, variables and media. */
  conversation(messages: Message[], numPromptMessages?: number, side?: "rejected"): Conversation {
    const conversation: Conversation = { kind: "conversation", messages };
    const { isDialect } = this.reading;
    const reader = isDialect && !this.has("system") ? this.with("system", GEMINI_SYSTEM_KEYS) : this;
    // A provider's API sends both the system prompt and a system turn.
    if ((isDialect || messages[0].role !== "system") && reader.has("system")) {
      const system = reader.systemTurns();
      const isRepeated = messages[0].role === "system" && system.map(contentText).join("") === contentText(messages[0]);
      if (!isRepeated) conversation.messages = [...system, ...messages];
      if (this.shape.name === "messages") this.mends.push(`"${this.pathOf("system")}" was read as the first turn.`);
    }
    if (numPromptMessages !== undefined)
      conversation.numPromptMessages = numPromptMessages + conversation.messages.length - messages.length;
    const toolReader = side && isDialect ? this.with("tools", ["rejected_tools"]) : this;
    if (toolReader.has("tools")) {
      const tools = toolReader.tools();
      if (tools) conversation.tools = tools;
    }
    if (this.has("documents")) {
      // A column of this name often holds something else, such as plain strings, which no template is given.
      const documents = this.structure("documents");
      if (Array.isArray(documents) && documents.every(isObject)) conversation.documents = documents;
    }
    if (this.has("chat_template_kwargs")) {
      const variables = this.structure("chat_template_kwargs");
      if (!isObject(variables)) throw wrongKind(this.pathOf("chat_template_kwargs"), variables, "an object");
      conversation.variables = variables;
    }
    return this.withMedia(conversation, side);
  }

  /** A string, a list of blocks, Gemini's `{parts}`, or whole turns. */
  private systemTurns(): Message[] {
    const given = this.get("system");
    const isCell = typeof given === "string" && this.reading.isDialect && holdsBlocks(given);
    const value = isCell ? (parseCell(given) ?? given) : given;
    const path = this.pathOf("system");
    if (Array.isArray(value) && isTurn(value[0])) return this.turns("system");
    if (Array.isArray(value) && value.length === 0) return [];
    const isBlocks = Array.isArray(value)
      ? value.every(isObject)
      : isObject(value) && isFilled(value.parts ?? value.text);
    if (!isBlocks) return [this.textTurn("system", "system")];
    const parts = isObject(value) ? (value.parts ?? value) : (value as Json);
    const turns = readTurn({ role: "system", parts }, path, { keys: {}, isDialect: true, mends: this.mends });
    this.reading.hasParts ||= turns.some(({ content }) => typeof content !== "string");
    return turns.map((turn) => this.placed(turn, path));
  }

  withMedia<Holder extends Conversation | Completion | PlainText>(example: Holder, side?: "rejected"): Holder {
    const { row } = this;
    let media: Media[] | undefined;
    if (this.reading.hasParts && example.kind === "conversation") media = mediaInParts(example.messages);
    if (isObject(row)) {
      const hasOwnImages = side !== undefined && isFilled(row.rejected_images);
      for (const key in row) {
        const kind = hasOwnImages && key === "rejected_images" ? "image" : mediaKindOfColumn(key);
        if (kind === undefined || (kind === "image" && hasOwnImages && key !== "rejected_images")) continue;
        if (Object.values(this.shape.columns).some(({ steps }) => steps[0] === key)) continue;
        media = [...(media ?? []), ...mediaInCell(kind, row[key], key)];
      }
    }
    const { images, audios, videos } = this.shape.columns;
    if (images || audios || videos) {
      for (const [field, kind] of Object.entries(MEDIA_OF_FIELD) as [MapField, Media["kind"]][])
        media = [...(media ?? []), ...mediaInCell(kind, this.get(field), this.pathOf(field))];
    }
    if (media?.length) example.media = media;
    return example;
  }

  /** Trainers parse these columns from JSON strings themselves, so that is no mend. */
  private structure(field: MapField): Json | undefined {
    const value = this.get(field);
    return typeof value === "string" ? (parseCell(value) ?? value) : value;
  }

  private tools(): JsonObject[] | undefined {
    const { isDialect, metDialect } = this.reading;
    const path = this.pathOf("tools");
    const given = this.structure("tools");
    const isLegacy = path === "functions";
    // A column of this name may hold anything.
    if (isLegacy && !(Array.isArray(given) && given.every((tool) => isObject(tool) && tool.name))) return undefined;
    const list = isDialect && isObject(given) ? [given] : given;
    if (!Array.isArray(list)) throw wrongKind(path, given, "a list of tools");
    const tools = isDialect ? list.map((tool) => (typeof tool === "string" ? (parseCell(tool) ?? tool) : tool)) : list;
    if (!tools.every(isObject)) {
      const index = tools.findIndex((tool) => !isObject(tool));
      throw wrongKind(`${path}[${index}]`, tools[index], "an object");
    }
    const { name } = this.shape;
    if (isLegacy && name === "messages") this.mends.push('"functions" was read as "tools".');
    if (!isDialect && !metDialect && !isLegacy && !name.startsWith("sharegpt") && name !== "alpaca") return tools;
    // These shapes have forms of their own for a function, and write "[]" for none.
    return tools.length === 0 ? undefined : tools.flatMap(asFunctionTools);
  }
}
