// A JSONL file that is only ever added to, so that a kill costs at most the line that was being written.
import { closeSync, createReadStream, existsSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InputError, messageOf } from "../../contracts/errors";
import { tryParseJson } from "../../json/cell";
import { stringifyJson } from "../../json/stringify";
import { isObject, type JsonObject } from "../../json/value";

const LOG_FORMAT_VERSION = 1;
const OPENING = '{"format_version":';

/** The lines of a log, which need not exist. `what` names its content for messages. */
export async function* readLog(
  path: string,
  what: string,
  newestVersion = LOG_FORMAT_VERSION,
): AsyncGenerator<{ value: JsonObject; line: number }> {
  if (!existsSync(path)) return;
  let line = 0;
  for await (const text of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
    line++;
    const value = tryParseJson(text);
    const wasTorn = value === undefined && OPENING.startsWith(text.slice(0, OPENING.length));
    if (wasTorn) continue;
    if (!isObject(value) || typeof value.format_version !== "number") throw badLine(path, line, what);
    if (value.format_version > newestVersion) {
      const message = `A newer Tokenloom wrote these ${what}.`;
      throw new InputError({ code: "newer-format", message, fix: "Update Tokenloom.", at: { file: path, line } });
    }
    yield { value, line };
  }
}

export function badLine(file: string, line: number, what: string): InputError {
  const fix = "Remove the line, or move the file away if it is something else.";
  return new InputError({
    code: "bad-log",
    message: `This line is not one of Tokenloom's ${what}.`,
    fix,
    at: { file, line },
  });
}

export function appendToLog(path: string, value: JsonObject, version = LOG_FORMAT_VERSION): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "a+");
    const { size } = fstatSync(descriptor);
    const last = Buffer.from("\n");
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    const line = stringifyJson({ format_version: version, ...value });
    writeFileSync(descriptor, `${last[0] === 0x0a ? "" : "\n"}${line}\n`);
  } catch (error) {
    const message = `The file cannot be written: ${messageOf(error)}.`;
    throw new InputError({ code: "unwritable-file", message, at: { file: path } });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
