// Settings follow the files that the user renames or moves in VS Code.
import { isAbsolute, join, relative, sep } from "node:path";
import type * as vscode from "vscode";
import { resolveSource, toStored } from "../../project/paths";
import type { Change } from "../project/projects";
import type { Services } from "../services";

const PATH_KEYS = ["data", "tokenizer", "template", "trainerConfig", "trainerFiles", "mediaDir"];

export async function followRenames({ projects, memory }: Services, { files }: vscode.FileRenameEvent): Promise<void> {
  const moved = (path: unknown): string | undefined => {
    for (const { oldUri, newUri } of typeof path === "string" && isAbsolute(path) ? files : []) {
      const inner = relative(oldUri.fsPath, path as string);
      if (inner.split(sep)[0] !== ".." && !isAbsolute(inner)) return join(newUri.fsPath, inner);
    }
    return undefined;
  };
  for (const key of memory.keys().filter((name) => name.startsWith("dataset:"))) {
    const [data, ...parts] = JSON.parse(key.slice("dataset:".length));
    const entries = Object.entries(memory.get<object>(key) ?? {});
    if (!moved(data) && !entries.some(([, value]) => moved(value))) continue;
    await memory.set(key, undefined);
    const settings = Object.fromEntries(entries.map(([name, value]) => [name, moved(value) ?? value]));
    await memory.set(`dataset:${JSON.stringify([moved(data) ?? data, ...parts])}`, settings);
  }
  for (const { folder, problem } of await projects.all()) {
    if (problem) continue;
    const changeAt = (path: Change[0], stored: unknown): Change[] => {
      const now = typeof stored === "string" && moved(resolveSource(stored, folder));
      return now ? [[path, toStored(now, folder)]] : [];
    };
    const changesIn = (path: Change[0], entry: Record<string, unknown> = {}): Change[] =>
      PATH_KEYS.flatMap((key) => changeAt([...path, key], entry[key]));
    await projects.edit(folder, (content) => [
      ...changesIn(["defaults"], content.defaults),
      ...content.datasets.flatMap((entry, index) => changesIn(["datasets", index], entry)),
      ...Object.entries(content.recipes).flatMap(([name, recipe]) => changesIn(["recipes", name], recipe)),
      ...(["tokenizers", "bundles"] as const).flatMap((kind) =>
        content[kind].flatMap((stored, index) => changeAt([kind, index], stored)),
      ),
    ]);
  }
}
