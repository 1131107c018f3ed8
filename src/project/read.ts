import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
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

export function parseProject(text: string, file: string): Project {
  const refusal = (offset: number, message: string, fix: string, path?: string): InputError => {
    const line = text.slice(0, offset).split("\n").length;
    return new InputError({ code: "bad-project", message, fix, at: { file, line, ...(path ? { path } : {}) } });
  };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw refusal(errors[0].offset, `The file is not valid JSON: ${cause.toLowerCase()}.`, "Mend that line.");
  }
  const value = tree ? getNodeValue(tree) : {};
  const offsetOf = (path: PropertyKey[]): number =>
    path.length === 0 || !tree
      ? 0
      : (findNodeAtLocation(tree, path as (string | number)[])?.offset ?? offsetOf(path.slice(0, -1)));
  if (value?.format_version > 1) {
    const message = `The file has format version ${value.format_version}, and this Tokenloom reads version 1.`;
    throw refusal(offsetOf(["format_version"]), message, "Update Tokenloom.");
  }
  const parsed = project.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const name = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  throw refusal(offsetOf(path), `${issue.message}.`, "Mend or remove it.", name.replace(/^\./, ""));
}
