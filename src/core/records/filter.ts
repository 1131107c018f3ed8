// A filter over rows, written in CEL.
import { type CelInput, CelScalar, celEnv, celFunc, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { InputError, messageOf, setOption } from "../../contracts/errors";
import { formatList } from "../../contracts/wording";
import { Bytes, entriesOf, field, isObject, type Json, kindOf, WholeFloat } from "../../json/value";
import { describeColumns } from "./describe-columns";

type Expression = NonNullable<ReturnType<typeof parse>["expr"]>;

export const ROW_FIGURES = ["tokens", "trained_tokens", "turns"] as const;
export type RowFigure = (typeof ROW_FIGURES)[number];

/** `unknown`: the row lacks a value that the filter needs. `fault`: the filter does not fit the row's types. */
export type Verdict = boolean | { unknown: string } | { fault: string };

export interface Filter {
  /** The columns that it reads; nothing if it may read any. */
  columns?: string[];
  figures: RowFigure[];
  /** `figure` is called only if the filter gets that far. It gives nothing for a row that has no such figure. */
  test(row: Json, figure: (name: RowFigure) => number | undefined): Verdict;
  /** Throws if the first rows show that a column or a type is wrong. */
  requireFit(sample: Json[], file: string): void;
}

const { INT, DOUBLE } = CelScalar;
const TYPE_NAMES = /^(int|uint|double|bool|string|bytes|list|map|null_type|type)$/;
const CONSTANT_KINDS: Record<string, string> = {
  int64Value: "a number",
  uint64Value: "a number",
  doubleValue: "a number",
  stringValue: "a string",
  boolValue: "a boolean",
};
const LACKS_VALUE = /field not found|no such key|null_type|out of bounds|unresolved attribute|divi\w+ by zero/;

/** JSON writes 4 beside 4.5 in one column, and CEL's own arithmetic does not mix the two. */
const mixedArithmetic = Object.entries<(a: number, b: number) => number>({
  "_+_": (a, b) => a + b,
  "_-_": (a, b) => a - b,
  "_*_": (a, b) => a * b,
  "_/_": (a, b) => a / b,
}).flatMap(([name, apply]) => [
  celFunc(name, [INT, DOUBLE], DOUBLE, (a, b) => apply(Number(a), b)),
  celFunc(name, [DOUBLE, INT], DOUBLE, (a, b) => apply(a, Number(b))),
]);

export function compileFilter(text: string): Filter {
  const refuse = (message: string, fix: string, file = ""): never => {
    throw new InputError({ code: "bad-filter", message, fix, action: setOption("where"), at: { file } });
  };
  const environment = celEnv({ funcs: [...strings, ...mixedArithmetic] });
  let parsed: ReturnType<typeof parse>;
  try {
    parsed = parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/^<input>:\d+:(\d+)/, "at character $1");
    return refuse(`The filter is no CEL: ${cause}.`, 'Write it as in: row.lang == "en" && tokens < 2048.');
  }
  const uses = usesIn(parsed.expr);
  const evaluate = plan(environment, parsed);
  const figures = ROW_FIGURES.filter((name) => uses.names.has(name));
  const columns = uses.names.has("row") ? undefined : [...new Set(uses.paths.map(({ steps }) => steps[0]))];

  // One object serves every row: a new getter for each would keep its row alive until a full collection.
  const bindings = { row: new Map<string, CelInput>() };
  let figureOfRow: Parameters<Filter["test"]>[1];
  // The library would take a failure of the job for one of the filter.
  let thrown: unknown;
  for (const name of figures) {
    const get = (): bigint | null => {
      try {
        const value = figureOfRow(name);
        return value === undefined ? null : BigInt(value);
      } catch (error) {
        thrown = error;
        return null;
      }
    };
    Object.defineProperty(bindings, name, { get, enumerable: true });
  }

  const test: Filter["test"] = (row, figure) => {
    const entries = (isObject(row) ? entriesOf(row) : []).filter(([name]) => columns?.includes(name) ?? true);
    bindings.row = new Map(entries.map(([name, value]) => [name, celValue(value)]));
    figureOfRow = figure;
    thrown = undefined;
    const result = evaluate(bindings);
    if (thrown) throw thrown;
    if (typeof result === "boolean") return result;
    if (result === null) return { unknown: "it gives null" };
    if (!isCelError(result)) return { fault: "it gives a value, and not true or false" };
    const cause = result.message.replace(/'_?([^\w' ]+)_'/, "$1");
    return LACKS_VALUE.test(cause) ? { unknown: cause } : { fault: cause };
  };

  const requireFit: Filter["requireFit"] = (sample, file) => {
    const fail = (message: string, advice = ""): never => refuse(message, advice + describeColumns(sample), file);
    const stray = [...uses.names].find((name) => name !== "row" && !figures.some((known) => known === name));
    if (stray !== undefined)
      fail(
        `The filter knows no "${stray}", only row, ${formatList(ROW_FIGURES)}.`,
        `Write a column as row.${stray}, and put a text in quotes. `,
      );
    if (sample.length === 0) return;
    const guarded = uses.paths.filter(({ isGuard }) => isGuard).map(({ steps }) => `${steps.join(".")}.`);
    for (const { steps, comparedWith } of uses.paths) {
      const name = `row.${steps.join(".")}`;
      const values = sample.map((row) =>
        steps.reduce<Json | undefined>((at, step) => (isObject(at) ? field(at, step) : undefined), row),
      );
      const isGuarded = guarded.some((guard) => `${steps.join(".")}.`.startsWith(guard));
      if (!isGuarded && values.every((value) => value === undefined))
        fail(
          `The filter reads ${name}, which the first rows do not have.`,
          `If only some rows have it, test has(${name}) first. `,
        );
      const kinds = new Set(values.filter((value) => value !== undefined && value !== null).map(kindOf));
      if (comparedWith && kinds.size > 0 && !kinds.has(comparedWith)) {
        const advice =
          kinds.has("a string") && comparedWith === "a number" ? `Write double(${name}) to read it as a number. ` : "";
        fail(`The filter compares ${name} with ${comparedWith}, but it is ${[...kinds].join(" or ")}.`, advice);
      }
    }
    for (const row of sample) {
      const verdict = test(row, () => 1);
      if (typeof verdict === "object" && "fault" in verdict) fail(`The filter cannot be applied: ${verdict.fault}.`);
    }
  };
  return { columns, figures, test, requireFit };
}

function celValue(value: Json): CelInput {
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? value : Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof WholeFloat) return value.value;
  if (value instanceof Bytes) return value.bytes;
  if (Array.isArray(value)) return value.map(celValue);
  return new Map(entriesOf(value).map(([key, item]) => [key, celValue(item)]));
}

interface Uses {
  /** The free names. `row` is among them only where it is used whole. */
  names: Set<string>;
  paths: { steps: string[]; isGuard?: boolean; comparedWith?: string }[];
}

function usesIn(root: Expression | undefined): Uses {
  const uses: Uses = { names: new Set(), paths: [] };
  const constantOf = (node?: Expression) =>
    node?.exprKind.case === "constExpr" ? node.exprKind.value.constantKind : undefined;
  /** `["a", "b"]` for `row.a["b"]`. */
  const stepsOf = (node?: Expression): string[] | undefined => {
    const kind = node?.exprKind;
    if (kind?.case === "identExpr") return kind.value.name === "row" ? [] : undefined;
    if (kind?.case === "selectExpr") return stepsOf(kind.value.operand)?.concat(kind.value.field);
    const key =
      kind?.case === "callExpr" && kind.value.function === "_[_]" ? constantOf(kind.value.args[1]) : undefined;
    return key?.case === "stringValue" && kind?.case === "callExpr"
      ? stepsOf(kind.value.args[0])?.concat(key.value)
      : undefined;
  };
  const visit = (node: Expression | undefined, bound: string[], other?: Expression): void => {
    const kind = node?.exprKind;
    const steps = bound.includes("row") ? undefined : stepsOf(node);
    if (steps?.length) {
      const [item = other] = other?.exprKind.case === "listExpr" ? other.exprKind.value.elements : [];
      const isGuard = kind?.case === "selectExpr" && kind.value.testOnly;
      uses.paths.push({
        steps,
        isGuard,
        comparedWith: isGuard ? undefined : CONSTANT_KINDS[constantOf(item)?.case ?? ""],
      });
      return;
    }
    switch (kind?.case) {
      case "identExpr":
        if (!bound.includes(kind.value.name) && !TYPE_NAMES.test(kind.value.name)) uses.names.add(kind.value.name);
        break;
      case "selectExpr":
        visit(kind.value.operand, bound);
        break;
      case "callExpr": {
        const { function: name, target, args } = kind.value;
        const key = name === "@in" ? constantOf(args[0]) : undefined;
        const guard = key?.case === "stringValue" ? stepsOf(args[1])?.concat(key.value) : undefined;
        if (guard) uses.paths.push({ steps: guard, isGuard: true });
        visit(target, bound);
        for (const [index, argument] of args.entries()) {
          const isCompared =
            /^_([=!<>]=|[<>])_$/.test(name) || (name === "@in" && args[1 - index].exprKind.case === "listExpr");
          visit(argument, bound, isCompared ? args[1 - index] : undefined);
        }
        break;
      }
      case "listExpr":
        for (const element of kind.value.elements) visit(element, bound);
        break;
      case "structExpr":
        for (const { keyKind, value } of kind.value.entries)
          for (const part of [keyKind.case === "mapKey" ? keyKind.value : undefined, value]) visit(part, bound);
        break;
      case "comprehensionExpr": {
        const { iterRange, iterVar, iterVar2, accuVar, loopStep } = kind.value;
        visit(iterRange, bound);
        visit(loopStep, [...bound, iterVar, iterVar2, accuVar]);
      }
    }
  };
  visit(root, []);
  return uses;
}
