import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  findNodeAtLocation,
  type JSONPath,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { InputError } from "../contracts/errors";
import { type Project, project } from "../contracts/project";
import { PROJECT_FILE } from "./paths";

/** The project file of this folder or of the nearest one above it. */
export function findProjectFile(folder: string): string | undefined {
  const file = join(folder, PROJECT_FILE);
  if (existsSync(file)) return file;
  return dirname(folder) === folder ? undefined : findProjectFile(dirname(folder));
}

/** A file that does not exist reads as an empty one. */
export async function readProjectText(file: string): Promise<string> {
  // TextDecoder drops a byte order mark.
  return existsSync(file) ? new TextDecoder().decode(await readFile(file)) : "";
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** The line of the value at a path, or of the nearest one that holds it. */
export function lineOf(text: string, path: PropertyKey[]): number {
  const tree = parseTree(text);
  if (!tree || path.length === 0) return 1;
  const node = findNodeAtLocation(tree, path as JSONPath);
  return node ? lineAt(text, node.offset) : lineOf(text, path.slice(0, -1));
}

export function parseProject(text: string, file: string): Project {
  const refusal = (line: number, message: string, fix: string, path?: string): InputError =>
    new InputError({ code: "bad-project", message, fix, at: { file, line, ...(path ? { path } : {}) } });
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors.length > 0) {
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw refusal(lineAt(text, errors[0].offset), `The file is not valid JSON: ${cause}.`, "Mend that line.");
  }
  if (value.format_version > 1) {
    const message = `The file has format version ${value.format_version}, and this Tokenloom reads version 1.`;
    throw refusal(lineOf(text, ["format_version"]), message, "Update Tokenloom.");
  }
  const parsed = project.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const name = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  throw refusal(lineOf(text, path), `${issue.message}.`, "Mend or remove it.", name.replace(/^\./, ""));
}

/** What a file with an error still says: all but the values that are wrong. Nothing, if it is of a newer format. */
export function readableOf(text: string): Project {
  const value = parse(text, [], { allowTrailingComma: true }) ?? {};
  for (;;) {
    const parsed = project.safeParse(value);
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : [...issue.path];
    const valueAt = (steps: PropertyKey[]): never => steps.reduce((inner, step) => inner?.[step], value) as never;
    // An entry that lacks a key goes as a whole.
    while (path.length > 0 && valueAt(path) === undefined) path.pop();
    const key = path.pop();
    if (key === undefined || key === "format_version") return project.parse({});
    const holder: unknown[] | Record<PropertyKey, unknown> = valueAt(path);
    if (Array.isArray(holder)) (holder as unknown[]).splice(Number(key), 1);
    else if (!Object.hasOwn(holder, key) || !Reflect.deleteProperty(holder, key)) return project.parse({});
  }
}
