import type { MapField } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { isObject, type Json, type JsonObject } from "../../json/value";
import { valueAt } from "./column";
import type { Conversation, Message } from "./record";
import { wrongKind } from "./row-fault";
import { holdsTurns, type Shape } from "./shape";
import { readList, readTurn, readTurns } from "./turns";

/** Reads the fields of one row, noting what it mends. Each method throws `RowFault`. */
export class RowReader {
  readonly mends: string[] = [];

  constructor(
    private readonly row: Json,
    readonly shape: Shape,
  ) {}

  get(field: MapField): Json | undefined {
    const column = this.shape.columns[field];
    return column && valueAt(this.row, column, this.mends);
  }

  pathOf(field: MapField): string {
    return this.shape.columns[field]?.path ?? field;
  }

  /** An empty cell is null in Parquet, "" in CSV and NaN from pandas. */
  has(field: MapField): boolean {
    const value = this.get(field);
    return value !== undefined && value !== null && value !== "" && !Number.isNaN(value);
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
    return readTurns(this.get(field), this.pathOf(field), this.shape.turnKeys, this.mends);
  }

  /** A list of turns, one turn, or the text of one turn by `role`. */
  turnsOrText(field: MapField, role: string): Message[] {
    const value = this.get(field);
    const isTurnCell = typeof value === "string" && this.shape.name === "sharegpt_preference";
    const single = isTurnCell ? parseCell(value) : value;
    if (isObject(single)) return [readTurn(single, this.pathOf(field), this.shape.turnKeys, this.mends)];
    return Array.isArray(value) || holdsTurns(value) ? this.turns(field) : [{ role, content: this.text(field) }];
  }

  history(): Message[] {
    if (!this.has("history")) return [];
    return this.list("history", "a list of [user, assistant] pairs").flatMap((pair, index) => {
      const path = `${this.pathOf("history")}[${index}]`;
      if (isObject(pair)) return [readTurn(pair, path, this.shape.turnKeys, this.mends)];
      if (!Array.isArray(pair) || pair.length !== 2 || pair.some((text) => typeof text !== "string"))
        throw wrongKind(path, pair, "a pair of strings");
      return [
        { role: "user", content: pair[0] },
        { role: "assistant", content: pair[1] },
      ];
    });
  }

  /** Alpaca's turns before the answer. */
  instructionTurns(): Message[] {
    const content = this.text("instruction") + (this.has("input") ? `\n${this.text("input")}` : "");
    return [...this.history(), { role: "user", content }];
  }

  /** Adds what the row holds beside its turns: the system prompt, tools, documents and variables. */
  conversation(messages: Message[], numPromptMessages?: number): Conversation {
    const conversation: Conversation = { kind: "conversation", messages };
    if (messages[0].role !== "system" && this.has("system")) {
      conversation.messages = [{ role: "system", content: this.text("system") }, ...messages];
      if (this.shape.name === "messages") this.mends.push(`"${this.pathOf("system")}" was read as the first turn.`);
    }
    if (numPromptMessages !== undefined)
      conversation.numPromptMessages = numPromptMessages + conversation.messages.length - messages.length;
    if (this.has("tools")) {
      const tools = this.tools();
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
    return conversation;
  }

  /** Trainers parse these columns from JSON strings themselves, so that is no mend. */
  private structure(field: MapField): Json | undefined {
    const value = this.get(field);
    return typeof value === "string" ? (parseCell(value) ?? value) : value;
  }

  private tools(): JsonObject[] | undefined {
    const tools = this.structure("tools");
    if (!Array.isArray(tools)) throw wrongKind(this.pathOf("tools"), tools, "a list of tools");
    if (!tools.every(isObject)) {
      const index = tools.findIndex((tool) => !isObject(tool));
      throw wrongKind(`${this.pathOf("tools")}[${index}]`, tools[index], "an object");
    }
    if (!this.shape.name.startsWith("sharegpt") && this.shape.name !== "alpaca") return tools;
    // These shapes list bare functions, and write "[]" for none.
    if (tools.length === 0) return undefined;
    return tools.map((tool) => (tool.function === undefined ? { type: "function", function: tool } : tool));
  }
}
