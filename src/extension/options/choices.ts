// What the user last chose in a job's list, for each dataset.
import type { Memory } from "../memory";
import type { Values } from "./ask";

/** Each choice beside the value that it replaced. JSON has no `undefined`, so a missing key stands for it. */
type Stored = Record<string, { value?: unknown; replaced?: unknown }>;

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export class Choices {
  /** `base` holds the values before any choice, such as the dataset's settings. */
  constructor(
    private readonly memory: Memory,
    private readonly key: string,
    private readonly base: Values,
  ) {}

  /** A choice lapses when the value that it replaced changes: a new model must not hide behind an old choice. */
  private get standing(): [string, Stored[string]][] {
    const stored = Object.entries(this.memory.get<Stored>(this.key) ?? {});
    return stored.filter(([name, { replaced }]) => isSame(replaced, this.base[name]));
  }

  get names(): string[] {
    return this.standing.map(([name]) => name);
  }

  get values(): Values {
    return { ...this.base, ...Object.fromEntries(this.standing.map(([name, { value }]) => [name, value])) };
  }

  change(changes: Values): Promise<void> {
    const stored = Object.fromEntries(this.standing);
    for (const [name, value] of Object.entries(changes)) {
      if (isSame(value, this.base[name])) delete stored[name];
      else stored[name] = { value, replaced: this.base[name] };
    }
    return this.memory.set(this.key, stored);
  }

  reset(): Promise<void> {
    return this.memory.set(this.key, undefined);
  }
}
