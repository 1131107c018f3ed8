// Ollama's Modelfile, read as Ollama reads it.
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { InputError } from "../../contracts/errors";
import type { Position } from "../../contracts/problem";
import { decodeText } from "../../io/encoding";

const MAX_SIZE_IN_BYTES = 1e6;
const NAMES = "FROM LICENSE TEMPLATE SYSTEM ADAPTER DRAFT RENDERER PARSER PARAMETER MESSAGE REQUIRES".split(" ");

export interface Command {
  /** In capitals. A parameter's or a message's own name follows: `PARAMETER stop`. */
  name: string;
  value: string;
  /** As it is written. */
  text: string;
  at: Position;
}

export interface Modelfile {
  file: string;
  commands: Command[];
}

export const commandsNamed = (modelfile: Modelfile | undefined, name: string): Command[] =>
  modelfile?.commands.filter((command) => command.name === name) ?? [];

/** Of several, the last counts. */
export const commandNamed = (modelfile: Modelfile | undefined, name: string): Command | undefined =>
  commandsNamed(modelfile, name).at(-1);

export function pathOf({ value, at }: Command): string {
  if (/^~[/\\]/.test(value)) return join(homedir(), value.slice(2));
  return isAbsolute(value) ? value : join(dirname(at.file), value);
}

/** Nothing for a file that is neither named nor begins like one. */
export async function readModelfile(file: string): Promise<Modelfile | undefined> {
  if (!existsSync(file) || !statSync(file).isFile() || statSync(file).size > MAX_SIZE_IN_BYTES) return undefined;
  const text = await decodeText(readFileSync(file));
  const firstLine = text.split("\n").find((line) => /^\s*[^\s#]/.test(line)) ?? "";
  const isOne = /modelfile[^/\\]*$/i.test(file) || NAMES.includes(firstLine.trim().split(/\s/)[0].toUpperCase());
  return isOne ? parseModelfile(text, file) : undefined;
}

export function parseModelfile(text: string, file: string): Modelfile {
  const commands: Command[] = [];
  const lines = text.split("\n");
  for (let index = 0; index < lines.length; index++) {
    if (/^\s*(#|$)/.test(lines[index])) continue;
    const at = { file, line: index + 1 };
    const refusal = (message: string, fix: string): InputError =>
      new InputError({ code: "bad-modelfile", message, fix, at });
    const [, word, own, start] = /^\s*(\S+)[ \t]*(?:(?<=(?:parameter|message)[ \t]+)(\S+))?\s*(.*)$/is.exec(
      lines[index],
    ) as string[];
    if (!NAMES.includes(word.toUpperCase()))
      throw refusal(
        `Ollama knows no command ${JSON.stringify(word.slice(0, 40))}.`,
        'Put a value of several lines between """ and """.',
      );
    const mark = /^("""|")/.exec(start)?.[0] ?? "";
    const parts = [start];
    const isClosed = (last: string): boolean =>
      last.endsWith(mark) && (parts.length > 1 || last.length >= 2 * mark.length);
    while (!isClosed(parts[parts.length - 1].trimEnd())) {
      if (++index === lines.length)
        throw refusal(`The ${mark} that opens this value is never closed.`, "Close it at the end of a line.");
      parts.push(lines[index]);
    }
    const quoted = parts.join("\n").trimEnd();
    commands.push({
      name: word.toUpperCase() + (own ? ` ${own}` : ""),
      value: quoted.slice(mark.length, quoted.length - mark.length),
      text: lines
        .slice(at.line - 1, index + 1)
        .join("\n")
        .trim(),
      at,
    });
  }
  if (commands.some(({ name, value }) => name === "FROM" && value)) return { file, commands };
  throw new InputError({
    code: "bad-modelfile",
    message: "This Modelfile has no FROM line.",
    fix: "Add FROM ./model.gguf.",
    at: { file },
  });
}
