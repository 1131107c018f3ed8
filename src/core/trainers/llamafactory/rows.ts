// The trainer's three ways to read a row: alpaca, sharegpt and openai.
import { field, isObject, type Json, type JsonObject, kindOf } from "../../../json/value";
import type { RowNote } from "../../encode/encoder";
import { crash, dropped } from "../failure";
import { AS_STRING, type ColumnType, conformed, typeAt } from "./column-types";
import type { Entry } from "./entry";
import { dumps, isTruthy } from "./python-values";
import { MEDIA, type Medium } from "./template";

export type Role = "user" | "assistant" | "observation" | "function" | "system";

export interface Turn {
  role: Role;
  content: Json;
  /** Its place in the row. */
  path: string;
}

/** A row in the trainer's own form. */
export interface Sample {
  prompt: Turn[];
  /** One, or a pair's two. */
  answers: Turn[];
  system: Json;
  tools: Json;
  numMedia: Record<Medium, number>;
  images: { value: Json; path: string }[];
  notes: RowNote[];
}

/** The strings that the trainer's OpenAI reader writes into rows. */
export interface OpenAiTexts {
  betweenResults: string;
  addedSystem: string;
  /** A system message with one of these gets no addition. */
  modes: string[];
}

export interface RowSource {
  entry: Entry;
  /** Nothing where the rows were not looked at. */
  type?: ColumnType;
  openAi?: OpenAiTexts;
}

const PANDAS_MISSING = /^(|#N\/A( N\/A)?|#NA|-?1\.#(IND|QNAN)|-?NaN|-?nan|<NA>|N\/A|NA|NULL|None|n\/a|null)$/;

/** The row, or why the trainer drops it. */
export function readSample(row: JsonObject, source: RowSource): Sample | RowNote {
  const reader = new RowReader(row, source);
  return source.entry.formatting === "alpaca" ? reader.alpaca() : reader.conversation();
}

class RowReader {
  private readonly notes: RowNote[] = [];
  private readonly entry: Entry;

  constructor(
    private readonly row: JsonObject,
    private readonly source: RowSource,
  ) {
    this.entry = source.entry;
  }

  private column(name: keyof Entry["columns"], isOptional = false): Json {
    const key = this.entry.columns[name];
    if (!key) return null;
    const value = field(this.row, key);
    if (value !== undefined)
      return this.entry.fileType === "csv" && PANDAS_MISSING.test(value as string) ? null : value;
    const { type } = this.source;
    if (isOptional || !type || typeAt(type, key)) return null;
    return crash(`The dataset has no column "${key}".`, `Correct columns.${name} in dataset_info.json.`);
  }

  /** A column that must be a string or null, since Arrow loads no column that mixes strings with other values. */
  private text(name: keyof Entry["columns"]): string | null {
    const value = this.column(name);
    if (value === null || typeof value === "string") return value;
    const key = this.entry.columns[name];
    return crash(`${key} is ${kindOf(value)}, and the alpaca formatting takes a string.`, "Make it a string.", key);
  }

  private sample(prompt: Turn[], answers: Turn[], system: Json, tools: Json): Sample | RowNote {
    if (typeof this.column("kto_tag") === "boolean")
      return dropped("The row has a KTO label, so it is read as two answers.", "Remove kto_tag from the columns.");
    const numMedia = { image: 0, video: 0, audio: 0 };
    for (const medium of MEDIA) {
      const value = this.column(`${medium}s`);
      numMedia[medium] = Array.isArray(value) ? value.length : value === null ? 0 : 1;
    }
    const [cell, key = ""] = [this.column("images"), this.entry.columns.images ?? undefined];
    const images = Array.isArray(cell)
      ? cell.map((value, index) => ({ value, path: `${key}[${index}]` }))
      : [{ value: cell, path: key }].slice(0, numMedia.image);
    return { prompt, answers, system, tools, numMedia, images, notes: this.notes };
  }

  alpaca(): Sample | RowNote {
    const { columns, ranking } = this.entry;
    const history = this.column("history");
    const prompt = (Array.isArray(history) ? history : []).flatMap((pair, index): Turn[] => {
      const path = `${columns.history}[${index}]`;
      if (!Array.isArray(pair) || pair.length !== 2)
        return crash(`${path} is no pair of a prompt and an answer.`, "Make it a list of two strings.", path);
      return (["user", "assistant"] as const).map((role, side) => ({
        role,
        content: pair[side],
        path: `${path}[${side}]`,
      }));
    });
    const content = [this.text("prompt"), this.text("query")].filter(Boolean).join("\n");
    prompt.push({ role: "user", content, path: columns.prompt ?? "" });
    const answers: Turn[] = [];
    for (const name of ranking ? (["chosen", "rejected"] as const) : (["response"] as const)) {
      const [answer, path] = [this.text(name), columns[name]];
      if (!path) return dropped("The row has no answer.", "Name the response among the columns in dataset_info.json.");
      if (answer === null) return dropped(`The row has no ${path}.`, "Fill it in, or remove the row.");
      answers.push({ role: "assistant", content: answer, path });
    }
    return this.sample(prompt, answers, this.column("system"), this.column("tools"));
  }

  private tagged(turn: Json, tag: "role" | "content", path: string): Json {
    const { tags, columns } = this.entry;
    if (!isObject(turn)) return crash(`${path} is ${kindOf(turn)}.`, "Make each turn an object.", path);
    const value = field(turn, tags[tag] ?? "");
    const { type } = this.source;
    if (value !== undefined || !type || typeAt(typeAt(type, columns.messages), tags[tag])) return value ?? null;
    return crash(`The turns have no key "${tags[tag]}".`, `Correct tags.${tag}_tag in dataset_info.json.`, path);
  }

  /** Where two tags are equal, the later role has it. */
  private roleOf(tag: Json): Role | undefined {
    const { tags } = this.entry;
    return (["system", "function", "observation", "assistant", "user"] as const).find(
      (role) => (tags[role] ?? null) === tag,
    );
  }

  private isTag(tag: Json, ...roles: Role[]): boolean {
    return roles.some((role) => (this.entry.tags[role] ?? null) === tag);
  }

  private turn(tag: Json, content: Json, path: string): Turn {
    const role = this.roleOf(tag);
    return role
      ? { role, content, path }
      : crash(`${path} has the role ${dumps(tag)}, which no tag names.`, NAME_ROLE, path);
  }

  conversation(): Sample | RowNote {
    const { columns, tags, ranking, formatting } = this.entry;
    const isOpenAi = formatting === "openai";
    const given = this.column("messages");
    if (!Array.isArray(given))
      return crash(`${columns.messages} is ${kindOf(given)}.`, "Make it a list of turns.", columns.messages);
    const all = given.map((value, index) => ({ value, path: `${columns.messages}[${index}]` }));
    const [first] = all;
    const hasSystem = tags.system && first && this.tagged(first.value, "role", first.path) === tags.system;
    const system = hasSystem ? this.tagged(first.value, "content", first.path) : this.column("system", isOpenAi);
    const rest = all.slice(hasSystem ? 1 : 0);
    const turns = isOpenAi ? this.openAiTurns(rest) : this.shareGptTurns(rest);
    if (!Array.isArray(turns)) return turns;
    if (turns.length % 2 !== (ranking ? 1 : 0) || turns.length === 0) {
      const [last, wanted] = ranking ? ["an answer", "the user's or a tool's turn"] : ["no answer", "an answer"];
      return dropped(`${columns.messages} ends with ${turns.length ? last : "no turn"}.`, `End it with ${wanted}.`);
    }
    const answers = ranking ? this.pair() : turns.splice(-1);
    if (!Array.isArray(answers)) return answers;
    if (!isOpenAi) return this.sample(turns, answers, system, this.column("tools"));
    let tools = this.column("tools", true);
    if (Array.isArray(tools) || isObject(tools))
      tools = this.loadedJson(tools, typeAt(this.source.type, columns.tools), columns.tools ?? "");
    return this.sample(turns, answers, this.openAiSystem(system, isTruthy(tools)), tools);
  }

  private pair(): Turn[] | RowNote {
    const sides = (["chosen", "rejected"] as const).map((name) => ({
      value: this.column(name),
      path: this.entry.columns[name] ?? "",
    }));
    const odd = sides.find(({ value }) => !isObject(value));
    if (odd)
      return dropped(
        `${odd.path} is ${kindOf(odd.value)}, and must be one turn.`,
        "Make it an object, and keep the prompt in a column of its own.",
      );
    return sides.map(({ value, path }) =>
      this.turn(this.tagged(value, "role", path), this.tagged(value, "content", path), path),
    );
  }

  private shareGptTurns(given: Placed[]): Turn[] | RowNote {
    const turns: Turn[] = [];
    for (const { value, path } of given) {
      const tag = this.tagged(value, "role", path);
      if (!this.isTag(tag, ...EXPECTED[turns.length % 2])) return this.outOfTurn(tag, path, turns.length);
      turns.push(this.turn(tag, this.tagged(value, "content", path), path));
    }
    return turns;
  }

  private outOfTurn(tag: Json, path: string, index: number): RowNote {
    const expected = EXPECTED[index % 2].flatMap((role) => this.entry.tags[role] ?? []).map((name) => dumps(name));
    const fix = this.roleOf(tag)
      ? "Make prompts and answers alternate, with a system message only at the start."
      : NAME_ROLE;
    return dropped(`${path} has the role ${dumps(tag)} where ${expected.join(" or ")} must stand.`, fix);
  }

  private openAiTurns(given: Placed[]): Turn[] | RowNote {
    const turns: Turn[] = [];
    let results: Placed[] = [];
    for (const { value, path } of given) {
      let [tag, content] = [this.tagged(value, "role", path), this.tagged(value, "content", path)];
      const calls = field(value as JsonObject, "tool_calls") ?? null;
      if (this.isTag(tag, "assistant", "function") && isTruthy(calls)) {
        content = this.callsJson(calls, `${path}.tool_calls`);
        tag = this.entry.tags.function ?? null;
      }
      if (this.isTag(tag, "observation")) {
        results.push({ value: content, path });
        continue;
      }
      if (results.length > 0) {
        const joined = results
          .map((result) => textOf(result.value, result.path))
          .join(this.source.openAi?.betweenResults);
        turns.push({ role: "observation", content: joined, path: results[0].path });
        results = [];
      }
      turns.push(this.turn(tag, content, path));
    }
    const odd = turns.findIndex(({ role }, index) => !EXPECTED[index % 2].includes(role));
    return odd < 0 ? turns : this.outOfTurn(this.entry.tags[turns[odd].role] ?? null, turns[odd].path, odd);
  }

  private callsJson(calls: Json, path: string): string {
    const type = typeAt(typeAt(typeAt(this.source.type, this.entry.columns.messages), "tool_calls"), "function");
    const functions = (Array.isArray(calls) ? calls : [null]).map(
      (call) => (isObject(call) && field(call, "function")) || null,
    );
    if (!functions.every(isObject))
      crash(`${path} is no list of calls.`, "Give each call a function, with a name and arguments.", path);
    if (functions.some((call) => typeof field(call, "arguments") === "string"))
      this.note(
        `The arguments in ${path} are a string, so the model is trained to write them in quotes, with escapes.`,
        "Make the arguments an object.",
      );
    return this.loadedJson(functions, type && { item: type }, path);
  }

  private loadedJson(value: Json, type: ColumnType | undefined, path: string): string {
    const text = dumps(conformed(value, type, path));
    if (text.length > dumps(value).length)
      this.note(
        `${path} reaches the model with the keys of other rows set to null, or with whole numbers as floats.`,
        AS_STRING,
      );
    return text;
  }

  private note(message: string, fix: string): void {
    this.notes.push({ code: "trainer-alters-row", severity: "warning", message, fix });
  }

  private openAiSystem(given: Json, hasTools: boolean): Json {
    const { addedSystem, modes } = this.source.openAi as OpenAiTexts;
    const system = isTruthy(given) ? textOf(given, "system") : "";
    const line = system && `${system}\n`;
    if (hasTools) return line;
    if (modes.some((mode) => system.includes(mode))) return system;
    this.note(
      `The openai formatting adds "${addedSystem}" to the system message of a row with no tools.`,
      "Give such rows a dataset with the sharegpt formatting.",
    );
    return line + addedSystem;
  }
}

interface Placed {
  value: Json;
  path: string;
}

/** The roles that may stand at even places, and at odd ones. */
const EXPECTED: Role[][] = [
  ["user", "observation"],
  ["assistant", "function"],
];
const NAME_ROLE = "Name this role among the tags in dataset_info.json.";

export function textOf(value: Json, path: string): string {
  if (typeof value === "string") return value;
  const fix =
    value === null ? 'Give it text. For turns with tool_calls, set "formatting": "openai".' : "Make it one string.";
  return crash(`The text of ${path} is ${kindOf(value)}.`, fix, path);
}
