// A trainer's config, with the place of each key and an account of the keys that were read.

import { InputError } from "../../contracts/errors";
import type { Position, Problem } from "../../contracts/problem";
import type { ProblemCode } from "../../contracts/problem-codes";
import { field, isObject, type Json, type JsonObject, keysOf, kindOf, numberOf } from "../../json/value";

/** What the sections of a config share. A path is written `datasets.0.type`. */
export interface ConfigState {
  file: string;
  lines: Map<string, number>;
  /** What was typed for each key of `--trainer-set`, since `[INST]` is a string though YAML would make it a list. */
  typed: Map<string, string>;
  read: Set<string>;
  unfollowed: Map<string, Problem>;
}

/** A mapping in a config. Its getters give nothing for a key that is missing or null, and throw for a wrong type. */
export class Section {
  constructor(
    readonly values: JsonObject,
    readonly state: ConfigState,
    private readonly prefix = "",
  ) {}

  keys(): string[] {
    return keysOf(this.values);
  }

  /** Whether the key is there, even as null. */
  has(key: string): boolean {
    return field(this.values, key) !== undefined;
  }

  value(key: string): Exclude<Json, null> | undefined {
    this.state.read.add(this.prefix + key);
    return field(this.values, key) ?? undefined;
  }

  string(key: string): string | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === "string") return value;
    return this.state.typed.get(this.prefix + key) ?? this.wrongKind(key, "a string");
  }

  boolean(key: string): boolean | undefined {
    const value = this.value(key);
    return value === undefined || typeof value === "boolean" ? value : this.wrongKind(key, "true or false");
  }

  number(key: string): number | undefined {
    const value = this.value(key);
    return value === undefined ? undefined : (numberOf(value) ?? this.wrongKind(key, "a number"));
  }

  /** A whole number from 1 up. */
  count(key: string): number | undefined {
    const value = this.number(key);
    if (value === undefined || (Number.isInteger(value) && value > 0)) return value;
    return this.fail(key, `${this.prefix}${key} is ${value}.`, "Make it a whole number above 0.");
  }

  choice<const Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    const value = this.string(key);
    if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
    return this.fail(
      key,
      `${this.prefix}${key} cannot be ${JSON.stringify(value)}.`,
      `Use one of: ${choices.join(", ")}.`,
    );
  }

  /** A list of strings, or one string as a list. */
  strings(key: string): string[] | undefined {
    const value = this.value(key);
    if (value === undefined) return undefined;
    const items = Array.isArray(value) ? value : [value];
    return items.every((item) => typeof item === "string") ? items : this.wrongKind(key, "a list of strings");
  }

  section(key: string): Section | undefined {
    const value = this.value(key);
    if (value === undefined) return undefined;
    return isObject(value) ? new Section(value, this.state, `${this.prefix}${key}.`) : this.wrongKind(key, "a mapping");
  }

  /** A list of mappings, or one mapping as a list. */
  sections(key: string): Section[] {
    const value = this.value(key) ?? [];
    if (isObject(value)) return [this.section(key) as Section];
    if (!Array.isArray(value) || !value.every(isObject)) return this.wrongKind(key, "a list of mappings");
    return value.map((item, index) => new Section(item, this.state, `${this.prefix}${key}.${index}.`));
  }

  /** The key's line, or the nearest line above it. With no key, the section's own. */
  at(key = ""): Position {
    const { file, lines, typed } = this.state;
    if (typed.has(this.prefix + key)) return { file: "" };
    for (let path = this.prefix + key; path; path = path.slice(0, Math.max(path.lastIndexOf("."), 0))) {
      const line = lines.get(path);
      if (line !== undefined) return { file, line };
    }
    return { file };
  }

  fail(key: string, message: string, fix?: string, code: ProblemCode = "bad-trainer-config"): never {
    throw new InputError({ code, message, fix, at: this.at(key) });
  }

  /** Names a key that the result does not follow, which is then not called exact. `why` is a sentence. */
  unfollowed(key: string, why: string): void {
    const path = this.prefix + key;
    this.state.read.add(path);
    this.state.unfollowed.set(path, {
      code: "trainer-key-unfollowed",
      severity: "warning",
      message: `The result does not follow ${path}, and may not be exact. ${why}`,
      fix: "Compare the ids and labels with those that the trainer saves.",
      action: { kind: "run-job", job: "verify" },
      at: this.at(key),
    });
  }

  /** Names each key that has a value, that nothing has read and that is not harmless. */
  unfollowRest(isHarmless: (key: string) => boolean = () => false): void {
    for (const key of this.keys()) {
      if (this.values[key] === null || this.state.read.has(this.prefix + key) || isHarmless(key)) continue;
      this.unfollowed(key, "Tokenloom does not know what this key does to the rows.");
    }
  }

  private wrongKind(key: string, wanted: string): never {
    return this.fail(key, `${this.prefix}${key} is ${kindOf(this.values[key])}.`, `Make it ${wanted}.`);
  }
}
