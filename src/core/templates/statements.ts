// Compiles statements to closures, which write to the run's output and note who wrote what.
import { call } from "./access";
import { allowText, spend } from "./budget";
import { raise, SYNTAX, typeError } from "./errors";
import { compileArguments, compileExpression } from "./expressions";
import { setAttribute } from "./globals";
import { repr, str } from "./print";
import { assignedNames, type Evaluate, type Frame, type Run, Scope, SlotTable, targetNames } from "./scope";
import {
  type Assignment,
  BODY,
  type Expression,
  type FilterBlock,
  type For,
  type If,
  NOTHING,
  type Statement,
} from "./syntax";
import {
  Callable,
  dictOf,
  isDict,
  isIterable,
  itemsOf,
  Loop,
  truthy,
  tuple,
  typeName,
  Undefined,
  undefinedName,
  type Value,
} from "./values";

type Jump = "break" | "continue" | undefined;
export type Execute = (frame: Frame) => Jump;
type Assign = (frame: Frame, value: Value) => void;

/** Python's own limit of 1,000 frames allows a macro about this many. Real templates reach it on some rows. */
const MAX_CALL_DEPTH = 200;

/** Compiles a block with a scope of its own. Each name that it sets starts with the value that it has outside. */
export function compileScoped(body: Statement[], scope: Scope): Execute {
  const copies = [...new Set(assignedNames(body))]
    .filter((name) => !scope.has(name))
    .map((name) => ({ name, read: scope.currentValue(name), slot: scope.declare(name) }));
  scope.table.root.afterCompiling.push(() => {
    for (const copy of copies.filter(({ name }) => scope.hides(name))) {
      const hidden = undefinedName(copy.name);
      copy.read = () => hidden;
    }
  });
  const execute = compileSequence(body, scope);
  if (copies.length === 0) return execute;
  return (frame) => {
    for (const { read, slot } of copies) frame.slots[slot] = read(frame);
    return execute(frame);
  };
}

function compileSequence(body: Statement[], scope: Scope): Execute {
  const steps: Execute[] = [];
  for (const node of body) {
    if (node.type === "Comment") scope.line = Number(node.value);
    else steps.push(compileStatement(node, scope));
  }
  if (steps.length === 1) return steps[0];
  return (frame) => {
    for (let index = 0; index < steps.length; index++) {
      const jump = steps[index](frame);
      if (jump !== undefined) return jump;
    }
    return undefined;
  };
}

function compileStatement(node: Statement, scope: Scope): Execute {
  const { line } = scope;
  switch (node.type) {
    case "If":
      return scope.branch(() => compileIf(node, scope));
    case "For":
      return compileFor(node, scope);
    case "Set":
      return compileAssignment(node, scope);
    case "FilterStatement":
      return compileFilterBlock(node, scope);
    case "Break":
    case "Continue": {
      const jump = node.type === "Break" ? "break" : "continue";
      if (!scope.inLoop) raise(SYNTAX, `'${jump}' outside loop`, line);
      return () => jump;
    }
    case "Macro": {
      const macro = compileMacro(node.name.value, node.args, node.body, scope);
      const slot = scope.assign(node.name.value);
      return (frame) => {
        frame.slots[slot] = macro(frame);
        return undefined;
      };
    }
    case "CallStatement": {
      const callee = compileExpression(node.call.callee, scope);
      const { args, keywords } = compileArguments(node.call.args, scope);
      const caller = compileMacro("caller", node.callerArgs ?? [], node.body, scope);
      return print(line, (frame) =>
        call(callee(frame), args(frame), new Map(keywords(frame)).set("caller", caller(frame))),
      );
    }
    default:
      return print(line, compileExpression(node as Expression, scope));
  }
}

function print(line: number, evaluate: Evaluate): Execute {
  return (frame) => {
    const { run } = frame;
    run.line = line;
    const text = str(evaluate(frame));
    run.output += text;
    allowText(run.output.length);
    return undefined;
  };
}

function compileIf(node: If, scope: Scope): Execute {
  const { line } = scope;
  const test = compileExpression(node.test, scope);
  const body = compileSequence(node.body, scope);
  const otherwise = node.alternate.length > 0 ? compileSequence(node.alternate, scope) : undefined;
  return (frame) => {
    frame.run.line = line;
    return truthy(test(frame)) ? body(frame) : otherwise?.(frame);
  };
}

function compileTarget(target: Expression, scope: Scope): Assign {
  if (target.type === "Identifier") {
    const slot = scope.assign(target.value);
    return (frame, value) => {
      frame.slots[slot] = value;
    };
  }
  if (
    target.type === "MemberExpression" &&
    !target.computed &&
    target.object.type === "Identifier" &&
    target.property.type === "Identifier"
  ) {
    const [owner, name] = [scope.reader(target.object.value), target.property.value];
    return (frame, value) => setAttribute(owner(frame), name, value);
  }
  if (target.type !== "TupleLiteral") return raise(SYNTAX, "can't assign to this expression", scope.line);
  const parts = target.value
    .filter((part) => targetNames(part)[0] !== NOTHING)
    .map((part) => compileTarget(part, scope));
  return (frame, value) => {
    if (!isIterable(value)) typeError(`cannot unpack non-iterable ${typeName(value)} object`);
    const items = itemsOf(value);
    if (items.length > parts.length) raise("ValueError", `too many values to unpack (expected ${parts.length})`);
    if (items.length < parts.length)
      raise("ValueError", `not enough values to unpack (expected ${parts.length}, got ${items.length})`);
    for (const [index, assign] of parts.entries()) assign(frame, items[index]);
  };
}

function capture(body: Execute, frame: Frame): string {
  const { run } = frame;
  const { output, capturedAt, line } = run;
  if (capturedAt < 0) run.capturedAt = output.length;
  run.output = "";
  body(frame);
  const text = run.output;
  run.output = output;
  run.capturedAt = capturedAt;
  run.line = line;
  return text;
}

/** A scope whose output is captured. A jump out of it would lose that output, so none is allowed. */
function closedScope(outer: Scope): Scope {
  const scope = new Scope(outer.table, outer);
  scope.inLoop = false;
  return scope;
}

function compileAssignment(node: Assignment, scope: Scope): Execute {
  const { line } = scope;
  const body = compileScoped(node.body, closedScope(scope));
  const value: Evaluate = node.value ? compileExpression(node.value, scope) : (frame) => capture(body, frame);
  const assign = compileTarget(node.assignee, scope);
  return (frame) => {
    frame.run.line = line;
    assign(frame, value(frame));
    return undefined;
  };
}

function compileFor(node: For, outer: Scope): Execute {
  const { line } = outer;
  const [source, condition] =
    node.iterable.type === "SelectExpression" ? [node.iterable.lhs, node.iterable.test] : [node.iterable];
  const listed = compileExpression(source, outer);
  const iterable = outer.table.root.watcher?.iterable(listed) ?? listed;
  const scope = new Scope(outer.table, outer);
  const assign = compileTarget(node.loopvar, scope);
  const keeps = condition && compileExpression(condition, scope);
  const loopSlot = scope.declare("loop");
  scope.inLoop = true;
  const body = compileScoped(node.body, scope);
  const otherwise = compileScoped(node.defaultBlock, new Scope(outer.table, outer));
  return (frame) => {
    const { run } = frame;
    run.line = line;
    let items = itemsOf(iterable(frame));
    if (keeps) {
      items = items.filter((candidate) => {
        spend(1);
        assign(frame, candidate);
        return truthy(keeps(frame));
      });
    }
    const loop = new Loop(items);
    const { indexed } = run;
    // Jinja runs `else` unless some turn reached the end of the body.
    let finishedATurn = false;
    frame.slots[loopSlot] = loop;
    for (; loop.index < items.length; loop.index++) {
      const subject = items[loop.index];
      const start = run.output.length;
      spend(1);
      run.indexed = undefined;
      assign(frame, subject);
      const jump = body(frame);
      if (run.output.length > start && run.capturedAt < 0) noteTurn(run, subject, start);
      if (jump === "break") break;
      finishedATurn ||= jump === undefined;
    }
    run.indexed = indexed;
    return finishedATurn ? undefined : otherwise(frame);
  };
}

/** A loop over indices speaks for the message that it looked up first. */
function noteTurn(run: Run, subject: Value, start: number): void {
  const message = typeof subject === "number" ? run.indexed : subject;
  if (isDict(message) && typeof message.role === "string") run.turns.push({ message, start, end: run.output.length });
}

function compileFilterBlock({ filter, body: nodes }: FilterBlock, outer: Scope): Execute {
  const kind = targetNames(filter.callee)[0];
  const { line } = outer;
  const scope = kind === "#with" ? new Scope(outer.table, outer) : closedScope(outer);
  if (kind === "#with") {
    const bindings = filter.args.map((binding) => {
      if (binding.type !== "KeywordArgumentExpression") return raise(SYNTAX, "expected token '='", line);
      return { value: compileExpression(binding.value, outer), slot: scope.declare(binding.key.value) };
    });
    const body = compileScoped(nodes, scope);
    return (frame) => {
      for (const { value, slot } of bindings) frame.slots[slot] = value(frame);
      return body(frame);
    };
  }
  const body = compileScoped(nodes, scope);
  if (kind === "#generation") {
    scope.table.root.hasGeneration = true;
    return generation(body);
  }
  const slot = scope.declare(BODY);
  const filtered = compileExpression(filter.args[0], scope);
  return print(line, (frame) => {
    frame.slots[slot] = capture(body, frame);
    return filtered(frame);
  });
}

function generation(body: Execute): Execute {
  return (frame) => {
    const { run } = frame;
    const start = run.output.length;
    body(frame);
    if (run.capturedAt < 0) run.generated.push({ start, end: run.output.length });
    else run.generated.push({ start: run.capturedAt, end: run.capturedAt, text: run.output.slice(start) });
    return undefined;
  };
}

function compileMacro(name: string, declared: Expression[], nodes: Statement[], outer: Scope): Evaluate {
  const scope = new Scope(new SlotTable(outer.table), outer);
  const names = declared.map((node) =>
    node.type === "KeywordArgumentExpression" ? node.key.value : targetNames(node)[0],
  );
  const slots = names.map((parameter) => scope.declare(parameter));
  const defaults = declared.map((node, index): Evaluate => {
    const absent = new Undefined(() => `parameter ${repr(names[index])} was not provided`);
    return node.type === "KeywordArgumentExpression" ? compileExpression(node.value, scope) : () => absent;
  });
  // A macro takes these three only if its body reads them.
  const [varargs, kwargs, caller] = ["varargs", "kwargs", "caller"].map((special) => ({
    special,
    slot: names.includes(special) ? undefined : scope.declare(special),
  }));
  const body = compileScoped(nodes, scope);
  const [varargsSlot, kwargsSlot, callerSlot] = [varargs, kwargs, caller].map(({ special, slot }) =>
    scope.used.has(special) ? slot : undefined,
  );
  return (parent) =>
    new Callable((args, keywords) => {
      const { run } = parent;
      const frame: Frame = { slots: new Array(scope.table.size).fill(NO_CALLER), parent, run };
      const extra = keywords && new Map(keywords);
      const take = (keyword: string): Value | undefined => {
        const value = extra?.get(keyword);
        extra?.delete(keyword);
        return value;
      };
      for (const [index, slot] of slots.entries()) {
        const given = index < args.length ? args[index] : take(names[index]);
        frame.slots[slot] = given === undefined ? defaults[index](frame) : given;
      }
      if (callerSlot !== undefined) frame.slots[callerSlot] = take("caller") ?? NO_CALLER;
      if (kwargsSlot !== undefined) frame.slots[kwargsSlot] = dictOf([...(extra ?? [])]);
      else if (extra?.size) typeError(`macro ${repr(name)} takes no keyword argument ${repr([...extra.keys()][0])}`);
      if (varargsSlot !== undefined) frame.slots[varargsSlot] = tuple(args.slice(slots.length));
      else if (args.length > slots.length)
        typeError(`macro ${repr(name)} takes not more than ${slots.length} argument(s)`);
      spend(4);
      if (++run.callDepth > MAX_CALL_DEPTH) raise("RecursionError", "maximum recursion depth exceeded");
      const text = capture(body, frame);
      run.callDepth--;
      return text;
    }, "Macro");
}

const NO_CALLER = new Undefined(() => "No caller defined");
