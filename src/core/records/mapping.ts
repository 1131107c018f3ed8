// The user's `--map`.
import { InputError } from "../../contracts/errors";
import { MAP_FIELDS, type MapField } from "../../contracts/shapes";
import { isObject, type Json, keysOf } from "../../json/value";
import { type Columns, columnAt, nestedColumn, valueAt } from "./column";
import type { TurnKeys } from "./turn-keys";

const CHOOSE_MAPPING = { kind: "set-option", option: "map" } as const;

export function readMap(map: Record<string, string>, sample: Json[]): { mapped: Columns; turnKeys: TurnKeys } {
  const mapped: Columns = {};
  const turnKeys: TurnKeys = {};
  const names = namesIn(sample);
  for (const [field, path] of Object.entries(map)) {
    if (!Object.hasOwn(MAP_FIELDS, field)) {
      const swapped = Object.hasOwn(MAP_FIELDS, path) ? `Did you mean ${path}=${field}? ` : "";
      throw new InputError({
        code: "bad-map",
        message: `The mapping can have no field ${JSON.stringify(field)}.`,
        fix: `${swapped}The fields are ${Object.keys(MAP_FIELDS).join(", ")}.`,
        action: CHOOSE_MAPPING,
      });
    }
    if (field === "role" || field === "content") {
      turnKeys[field] = path;
      continue;
    }
    const own = names.includes(path) ? path : names.find((name) => name.trim().toLowerCase() === path.toLowerCase());
    const column = own === undefined ? nestedColumn(path) : columnAt(own);
    if (sample.length > 0 && (column.steps.length === 0 || sample.every((row) => valueAt(row, column) === undefined))) {
      throw new InputError({
        code: "bad-map",
        message: `The first rows have no column ${JSON.stringify(path)}, which the mapping names for ${field}.`,
        fix: `Their columns are ${listed(names)}.`,
        action: CHOOSE_MAPPING,
      });
    }
    mapped[field as MapField] = column;
  }
  return { mapped, turnKeys };
}

export function namesIn(sample: Json[]): string[] {
  return [...new Set(sample.flatMap((row) => (isObject(row) ? keysOf(row) : [])))];
}

export function listed(names: string[]): string {
  const shown = names.slice(0, 30).map((name) => JSON.stringify(name.slice(0, 80)));
  return names.length === 0 ? "none" : shown.join(", ") + (names.length > shown.length ? " and more" : "");
}
