// Changes to a row as its file has it, so that a repaired row keeps its shape and its other fields.
import { entriesOf, isObject, type Json, keysOf, objectOf } from "../../json/value";
import { mediaKindOfPart } from "../records/media";

/** The keys and indexes that lead to a value. */
export type Steps = (string | number)[];

export interface Edit {
  steps: Steps;
  to: Json;
  /** A sentence in the past tense. It quotes no secret. */
  what: string;
}

export interface Located {
  steps: Steps;
  value: Json;
}

export function pathOfSteps(steps: Steps): string {
  return steps.map((step, index) => (typeof step === "number" ? `[${step}]` : index > 0 ? `.${step}` : step)).join("");
}

/** Follows a path by the row's own keys, which may hold dots. */
export function locate(row: Json, path: string | undefined): Located | undefined {
  if (path === undefined) return undefined;
  const steps: Steps = [];
  let value: Json | undefined = row;
  for (let rest = path; rest !== ""; ) {
    if (Array.isArray(value)) {
      const match = /^\[?(\d+)\]?\.?/.exec(rest);
      if (!match) return undefined;
      steps.push(Number(match[1]));
      [value, rest] = [value[Number(match[1])], rest.slice(match[0].length)];
    } else if (isObject(value)) {
      const [key]: string[] = keysOf(value)
        .filter((own) => own !== "" && rest.startsWith(own) && /^(?:$|[.[])/.test(rest.slice(own.length)))
        .sort((a, b) => b.length - a.length);
      if (key === undefined) return undefined;
      steps.push(key);
      [value, rest] = [value[key], rest.slice(key.length).replace(/^\./, "")];
    } else return undefined;
  }
  return value === undefined ? undefined : { steps, value };
}

/** The strings at or below a place. Those of media are names of files, and no text. */
export function stringsAt(place: Located | undefined, { withMedia = false } = {}): (Located & { value: string })[] {
  if (!place) return [];
  const { steps, value } = place;
  if (typeof value === "string") return [{ steps, value }];
  const entries = Array.isArray(value) ? [...value.entries()] : isObject(value) ? entriesOf(value) : [];
  if (!withMedia && mediaKindOfPart(value)) return [];
  return entries.flatMap(([step, item]) => stringsAt({ steps: [...steps, step], value: item }, { withMedia }));
}

/** A copy that shares all that is unchanged. */
export function withEdits(value: Json, edits: Pick<Edit, "steps" | "to">[], depth = 0): Json {
  const whole = edits.find(({ steps }) => steps.length === depth);
  if (whole) return whole.to;
  const byStep = new Map<string | number, typeof edits>();
  for (const edit of edits) {
    const step = edit.steps[depth];
    if (!byStep.has(step)) byStep.set(step, []);
    byStep.get(step)?.push(edit);
  }
  const edited = (item: Json, step: string | number): Json => {
    const own = byStep.get(step);
    return own ? withEdits(item, own, depth + 1) : item;
  };
  if (Array.isArray(value)) return value.map(edited);
  return isObject(value) ? objectOf(entriesOf(value).map(([key, item]) => [key, edited(item, key)])) : value;
}
