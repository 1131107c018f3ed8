// Jinja resolves names when it compiles: a block that sets a name gets its own copy, so nothing leaks out of a loop.
import type { Expression, Statement } from "./syntax";
import type { Value } from "./values";

/** A stretch of the output, in UTF-16 units. */
export interface Stretch {
  start: number;
  end: number;
}

/** What one rendering has made so far. */
export interface Run {
  output: string;
  line: number;
  /** While output is being captured (a macro, `{% set %}`), the length of the real output; otherwise -1. */
  capturedAt: number;
  callDepth: number;
  /** The first dict that this turn of a loop took from a list by its index. */
  indexed: Value | undefined;
  /** What each turn of a loop over messages wrote. Inner loops come before the one around them. */
  turns: (Stretch & { message: Value })[];
  /** Generation blocks. One that was captured has its `text`, to be found at or after `start`. */
  generated: (Stretch & { text?: string })[];
}

/** The variables of the template's top level, or of one call of a macro. */
export interface Frame {
  slots: Value[];
  parent: Frame | undefined;
  run: Run;
}

export type Evaluate = (frame: Frame) => Value;

export interface Watcher {
  expression(node: Expression, evaluate: Evaluate): Evaluate;
  /** What a `for` goes over. */
  iterable(evaluate: Evaluate): Evaluate;
}

/** The slots of one kind of frame. */
export class SlotTable {
  size = 0;
  /** At the top level: the names that come from the caller, and their slots. */
  readonly inputs = new Map<string, number>();
  /** At the top level: whether the template has a generation block anywhere. */
  hasGeneration = false;
  /** At the top level: what is left to do once the whole template is compiled. */
  readonly afterCompiling: (() => void)[] = [];
  /** At the top level: who sees each expression's value. */
  watcher?: Watcher;
  constructor(readonly parent?: SlotTable) {}

  get root(): SlotTable {
    return this.parent?.root ?? this;
  }
}

export class Scope {
  private readonly slots = new Map<string, number>();
  /** The names of this scope that something has read. */
  readonly used = new Set<string>();
  /** Set when a `{% break %}` would have a loop to leave. */
  inLoop: boolean;
  /** How many `if`s of this scope are around what is being compiled. */
  branchDepth = 0;
  /** For each name that this scope itself reads or sets, whether it first sets it outside any `if`. */
  private readonly isSetFirst = new Map<string, boolean>();
  /** The line being compiled. */
  line: number;

  constructor(
    readonly table: SlotTable,
    private readonly outer?: Scope,
  ) {
    this.inLoop = outer?.table === table && outer.inLoop;
    this.line = outer?.line ?? 1;
  }

  has(name: string): boolean {
    return this.slots.has(name);
  }

  declare(name: string): number {
    const slot = this.slots.get(name) ?? this.table.size++;
    this.slots.set(name, slot);
    return slot;
  }

  /** Declares a name that a statement sets. */
  assign(name: string): number {
    if (!this.isSetFirst.has(name)) this.isSetFirst.set(name, this.branchDepth === 0);
    return this.declare(name);
  }

  /** Jinja hides a caller's variable from the start of a scope that sets it. Known once all is compiled. */
  hides(name: string): boolean {
    for (let scope = this.outer; scope; scope = scope.outer)
      if (scope.has(name) || scope.isSetFirst.has(name)) return false;
    return this.isSetFirst.get(name) === true;
  }

  /** Compiles what runs only under a condition. */
  branch<Result>(compile: () => Result): Result {
    this.branchDepth++;
    const result = compile();
    this.branchDepth--;
    return result;
  }

  reader(name: string): Evaluate {
    if (!this.isSetFirst.has(name)) this.isSetFirst.set(name, false);
    return this.currentValue(name);
  }

  currentValue(name: string): Evaluate {
    const { table, slot } = this.find(name);
    let depth = 0;
    for (let own: SlotTable | undefined = this.table; own !== table; own = own?.parent) depth++;
    if (depth === 0) return (frame) => frame.slots[slot];
    return (frame) => {
      let owner = frame;
      for (let step = 0; step < depth; step++) owner = owner.parent as Frame;
      return owner.slots[slot];
    };
  }

  private find(name: string): { table: SlotTable; slot: number } {
    const { table } = this;
    let slot = this.slots.get(name);
    if (slot !== undefined) this.used.add(name);
    else if (this.outer) return this.outer.find(name);
    else {
      slot = table.inputs.get(name) ?? table.size++;
      table.inputs.set(name, slot);
    }
    return { table, slot };
  }
}

export function targetNames(target: Expression): string[] {
  if (target.type === "TupleLiteral") return target.value.flatMap(targetNames);
  return target.type === "Identifier" ? [target.value] : [];
}

/** The names that a block sets. `if` is the one statement with no scope of its own. */
export function assignedNames(body: Statement[]): string[] {
  return body.flatMap((statement) => {
    if (statement.type === "Set") return targetNames(statement.assignee);
    if (statement.type === "Macro") return [statement.name.value];
    return statement.type === "If" ? assignedNames([...statement.body, ...statement.alternate]) : [];
  });
}
