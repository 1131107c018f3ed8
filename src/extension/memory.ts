import type * as vscode from "vscode";
import { fromStore, type Stored, toStore } from "../contracts/stored";

/** VS Code's workspace state or global state, with a format version on every value. */
export class Memory {
  constructor(private readonly memento: Pick<vscode.Memento, "get" | "update" | "keys">) {}

  get<Value>(key: string): Value | undefined {
    return fromStore(this.memento.get<Stored<Value>>(key));
  }

  keys(): readonly string[] {
    return this.memento.keys();
  }

  /** `undefined` forgets the key. */
  async set(key: string, value: unknown): Promise<void> {
    await this.memento.update(key, value === undefined ? undefined : toStore(value));
  }
}
