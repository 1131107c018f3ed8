// Compiles expressions to closures.
import { float } from "../../json/value";
import { attributeReader, call, item, slice } from "./access";
import { narrow, operators, signed } from "./arithmetic";
import { spendOn } from "./budget";
import { comparisons } from "./compare";
import { raise, SYNTAX, typeError } from "./errors";
import { filters } from "./filters";
import { plainPredicates, predicates } from "./predicates";
import { str } from "./print";
import type { Evaluate, Frame, Scope } from "./scope";
import { stringMethods } from "./strings";
import { type Binary, type Call, type Expression, type Member, NEGATED_TEST, NOTHING, NUMBER, TEST } from "./syntax";
import {
  type Builtin,
  dictEntries,
  dictOf,
  isDict,
  itemsOf,
  type Keywords,
  truthy,
  tuple,
  Undefined,
  type Value,
} from "./values";

const CONSTANTS = new Map<string, Value>([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);

function numberValue(spelling: string): Value {
  const bare = spelling.replaceAll("_", "");
  return /^\d+[.eE]/.test(bare) ? float(Number(bare)) : narrow(BigInt(bare));
}

export function compileExpression(node: Expression, scope: Scope): Evaluate {
  const evaluate = compileNode(node, scope);
  return scope.table.root.watcher?.expression(node, evaluate) ?? evaluate;
}

function compileNode(node: Expression, scope: Scope): Evaluate {
  switch (node.type) {
    case "StringLiteral":
    case "IntegerLiteral":
      return constant(node.value);
    case "Identifier": {
      const value = node.value.startsWith(NUMBER)
        ? numberValue(node.value.slice(NUMBER.length))
        : CONSTANTS.get(node.value);
      return value === undefined ? scope.reader(node.value) : constant(value);
    }
    case "ArrayLiteral":
      return compileList(node.value, scope);
    case "TupleLiteral": {
      const items = compileList(
        node.value.filter((part) => part.type !== "Identifier" || part.value !== NOTHING),
        scope,
      );
      return (frame) => tuple(items(frame));
    }
    case "ObjectLiteral": {
      const entries = [...node.value].map((entry) => compileList(entry, scope));
      return (frame) => dictOf(entries.map((entry) => entry(frame)));
    }
    case "MemberExpression":
      return compileMember(node, scope);
    case "CallExpression":
      return compileCall(node, scope);
    case "BinaryExpression":
      return compileBinary(node, scope);
    case "UnaryExpression": {
      const { value: sign } = node.operator;
      const argument = compileExpression(node.argument, scope);
      if (sign === "not") return (frame) => !truthy(argument(frame));
      if (node.argument.type === "IntegerLiteral") return constant(signed(sign, node.argument.value));
      return (frame) => signed(sign, argument(frame));
    }
    case "FilterExpression":
      return compileFilter(compileExpression(node.operand, scope), node.filter, scope);
    case "Ternary":
      return scope.branch(() => choose(node.condition, node.trueExpr, compileExpression(node.falseExpr, scope), scope));
    case "SelectExpression": {
      const message = `the inline if-expression on line ${scope.line} evaluated to false and no else section was defined.`;
      return scope.branch(() => choose(node.test, node.lhs, constant(new Undefined(() => message)), scope));
    }
    default:
      return raise(SYNTAX, "expected an expression", scope.line);
  }
}

function constant(value: Value): Evaluate {
  return () => value;
}

function choose(condition: Expression, ifTrue: Expression, otherwise: Evaluate, scope: Scope): Evaluate {
  const [test, value] = [compileExpression(condition, scope), compileExpression(ifTrue, scope)];
  return (frame) => (truthy(test(frame)) ? value(frame) : otherwise(frame));
}

function compileList(nodes: Expression[], scope: Scope): (frame: Frame) => Value[] {
  const items = nodes.map((node) => compileExpression(node, scope));
  return (frame) => items.map((evaluate) => evaluate(frame));
}

export function attributeName({ computed, property }: Member): string | undefined {
  return !computed && property.type === "Identifier" ? property.value : undefined;
}

function compileMember(node: Member, scope: Scope): Evaluate {
  const owner = compileExpression(node.object, scope);
  const { property } = node;
  const name = attributeName(node);
  if (name !== undefined) {
    const read = attributeReader(name);
    return (frame) => read(owner(frame));
  }
  if (property.type === "SliceExpression") {
    const [start, stop, step] = [property.start, property.stop, property.step].map((bound) =>
      bound ? compileExpression(bound, scope) : constant(null),
    );
    return (frame) => slice(owner(frame), start(frame), stop(frame), step(frame));
  }
  if (property.type === "StringLiteral") return (frame) => item(owner(frame), property.value);
  const key = compileExpression(property, scope);
  if (property.type === "IntegerLiteral") return (frame) => item(owner(frame), key(frame));
  return (frame) => {
    const list = owner(frame);
    const value = item(list, key(frame));
    if (frame.run.indexed === undefined && Array.isArray(list) && isDict(value)) frame.run.indexed = value;
    return value;
  };
}

interface Arguments {
  args(frame: Frame): Value[];
  keywords(frame: Frame): Keywords;
}

const NO_ARGUMENTS: Value[] = [];

export function compileArguments(nodes: Expression[], scope: Scope): Arguments {
  const positional: Expression[] = [];
  const named: [string, Evaluate][] = [];
  let spread: Evaluate | undefined;
  let keywordSpread: Evaluate | undefined;
  for (const node of nodes) {
    if (node.type === "KeywordArgumentExpression") named.push([node.key.value, compileExpression(node.value, scope)]);
    else if (node.type === "SpreadExpression") spread = compileExpression(node.argument, scope);
    else if (node.type === "KeywordSpreadExpression") keywordSpread = compileExpression(node.argument, scope);
    else positional.push(node);
  }
  const listed = positional.length === 0 ? () => NO_ARGUMENTS : compileList(positional, scope);
  return {
    args: spread ? (frame) => listed(frame).concat(itemsOf(spread(frame))) : listed,
    keywords(frame) {
      if (named.length === 0 && !keywordSpread) return undefined;
      const keywords = new Map<string, Value>();
      for (const [name, value] of named) keywords.set(name, value(frame));
      if (!keywordSpread) return keywords;
      const more = keywordSpread(frame);
      if (!isDict(more)) typeError("argument after ** must be a mapping");
      for (const [name, value] of dictEntries(more)) keywords.set(str(name), value);
      return keywords;
    },
  };
}

function compileCall({ callee, args: nodes }: Call, scope: Scope): Evaluate {
  const { args, keywords } = compileArguments(nodes, scope);
  const name = callee.type === "MemberExpression" ? attributeName(callee) : undefined;
  const method = name === undefined ? undefined : stringMethods.get(name);
  if (callee.type !== "MemberExpression" || name === undefined || !method) {
    const target = compileExpression(callee, scope);
    return (frame) => call(target(frame), args(frame), keywords(frame));
  }
  // Templates call string methods on every turn, so no bound method is made for them.
  const owner = compileExpression(callee.object, scope);
  const read = attributeReader(name);
  return (frame) => {
    const subject = owner(frame);
    if (typeof subject !== "string") return call(read(subject), args(frame), keywords(frame));
    spendOn(subject);
    return method(subject, args(frame), keywords(frame));
  };
}

function compileFilter(operand: Evaluate, node: Expression, scope: Scope): Evaluate {
  const [callee, nodes] = node.type === "CallExpression" ? [node.callee, node.args] : [node, []];
  if (callee.type !== "Identifier") return raise(SYNTAX, "expected the name of a filter", scope.line);
  const isTest = callee.value.startsWith(TEST);
  const isNegated = callee.value.startsWith(NEGATED_TEST);
  const name = callee.value.slice(isNegated ? NEGATED_TEST.length : isTest ? TEST.length : 0);
  const plain = isTest && nodes.length === 0 && plainPredicates.get(name);
  if (plain) return (frame) => plain(operand(frame)) !== isNegated;
  const unknown = `No ${isTest ? "test" : "filter"} named '${name}'`;
  const known = (isTest ? predicates : filters).get(name);
  if (!known && scope.branchDepth === 0) raise("TemplateAssertionError", `${unknown}.`, scope.line);
  const apply: Builtin = known ?? (() => raise("TemplateRuntimeError", `${unknown} found.`));
  const { args, keywords } = compileArguments(nodes, scope);
  return (frame) => {
    const subject = operand(frame);
    spendOn(subject);
    const result = apply(subject, args(frame), keywords(frame));
    return isNegated ? !result : result;
  };
}

/** The left operand, if it is an operation that no parentheses set apart. */
function bareLeft({ left, operator }: Binary): Binary | undefined {
  return left.type === "BinaryExpression" && left.operator.group === operator.group ? left : undefined;
}

/** The parser gives `~` the precedence of `+`, but in Jinja `a + b ~ c` is `a + (b ~ c)`. */
function withTighterConcatenation(node: Binary): Binary {
  const inner = node.operator.value === "~" && bareLeft(node);
  if (!inner) return node;
  const left = withTighterConcatenation(inner);
  if (left.operator.value !== "+" && left.operator.value !== "-") return node;
  return { ...left, right: { ...node, left: left.right } };
}

function compileBinary(parsed: Binary, scope: Scope): Evaluate {
  const node = withTighterConcatenation(parsed);
  const symbol = node.operator.value;
  const [left, right] = [compileExpression(node.left, scope), compileExpression(node.right, scope)];
  if (symbol === "and" || symbol === "or") {
    const decisive = symbol === "or";
    return (frame) => {
      const value = left(frame);
      return truthy(value) === decisive ? value : right(frame);
    };
  }
  const compare = comparisons.get(symbol);
  const inner = bareLeft(node);
  if (compare && inner && comparisons.has(inner.operator.value)) {
    // In `a < b < c` the parser compares the result of `a < b` with `c`.
    const middle = compileExpression(inner.right, scope);
    return (frame) => left(frame) && compare(middle(frame), right(frame));
  }
  if ((symbol === "==" || symbol === "!=") && node.right.type === "StringLiteral" && compare) {
    const literal = node.right.value;
    const wanted = symbol === "==";
    return (frame) => {
      const value = left(frame);
      return typeof value === "string" ? (value === literal) === wanted : compare(value, literal);
    };
  }
  const operate = compare ?? operators.get(symbol) ?? raise(SYNTAX, `unexpected '${symbol}'`, scope.line);
  return (frame) => operate(left(frame), right(frame));
}
