// Python source as data: literals, calls and definitions with their lines. Nothing is run.
// The parser's tables are slow to load, so import this file lazily.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";

/** Whatever would have to be run to have a value is `code`. Lines count from 1. */
export type PythonValue = { line: number } & (
  | { kind: "constant"; value: string | number | boolean | null }
  /** A field is the source between its braces: `name`, `row["prompt"]`, `value!r`. */
  | { kind: "f-string"; parts: (string | { field: string })[] }
  | { kind: "list" | "tuple" | "set"; items: PythonValue[] }
  | { kind: "dict"; entries: [PythonValue, PythonValue][] }
  /** With its dots: `Role.USER.value`. */
  | { kind: "name"; name: string }
  | { kind: "call"; callee: PythonValue; args: PythonValue[]; keywords: Map<string, PythonValue> }
  | { kind: "code"; source: string }
);
export type PythonCall = Extract<PythonValue, { kind: "call" }>;

/** A module, a class or a function. */
export interface PythonScope {
  line: number;
  /** A class's base classes, as written. */
  bases: string[];
  /**
   * Each `target = value` in order, those in branches and loops too. A target is as written: `self.prompt`.
   * So is `condition`: the test of the nearest `if` or `elif` around it, or `else`.
   */
  assignments: { target: string; value: PythonValue; condition?: string }[];
  /** The statements that are one call, outside any branch or loop. */
  calls: PythonCall[];
  /** Each `if CONDITION: return VALUE` outside any other branch or loop, with the condition as written. */
  earlyReturns: { condition: string; value: PythonValue }[];
  /** Its classes and functions. */
  definitions: Map<string, PythonScope>;
  /** Every string and f-string in it and in its definitions, in order, without docstrings and annotations. */
  strings(): PythonValue[];
}

export interface PythonModule extends PythonScope {
  /** The first line that did not parse. What stands around it is still read. */
  syntaxErrorLine?: number;
}

export function readPython(source: string): PythonModule {
  // Python reads every line ending as `\n`, inside strings too.
  const reader = new Reader(source.replace(/\r\n?/g, "\n"));
  const { topNode } = parser.parse(reader.source);
  const error = firstError(topNode, reader.source);
  return { ...reader.scope(topNode, topNode), syntaxErrorLine: error && reader.lineOf(error) };
}

/** A class or function inside others: `definitionAt(module, "Prompter", "build")`. */
export function definitionAt(scope: PythonScope, ...path: string[]): PythonScope | undefined {
  return path.reduce<PythonScope | undefined>((outer, name) => outer?.definitions.get(name), scope);
}

/** What a name was last given in a scope. */
export function assignedTo(scope: PythonScope, target: string): PythonValue | undefined {
  return scope.assignments.filter((assignment) => assignment.target === target).at(-1)?.value;
}

/** A value as a string, if it is one. */
export function stringOf(value: PythonValue | undefined): string | undefined {
  return value?.kind === "constant" && typeof value.value === "string" ? value.value : undefined;
}

/** The name that a call calls, if it is a name. */
export function calleeOf({ callee }: PythonCall): string | undefined {
  return callee.kind === "name" ? callee.name : undefined;
}

const PUNCTUATION = new Set(["(", ")", "[", "]", "{", "}", ",", ":", "Comment"]);
const STRINGS = new Set(["String", "FormatString", "ContinuedString"]);
const COLLECTIONS = { ArrayExpression: "list", TupleExpression: "tuple", SetExpression: "set" } as const;

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!PUNCTUATION.has(child.name)) children.push(child);
  }
  return children;
}

function firstError(script: SyntaxNode, source: string): SyntaxNode | undefined {
  const cursor = script.cursor();
  while (cursor.next()) {
    // The parser lets a line's end close a string.
    const isUnclosed = STRINGS.has(cursor.name) && !/['"]/.test(source[cursor.to - 1]);
    if (cursor.type.isError || isUnclosed) return cursor.node;
  }
  return undefined;
}

const isBroken = (node: SyntaxNode): boolean => node.type.isError;
const isStar = (node: SyntaxNode): boolean => node.name === "*" || node.name === "**";

class Reader {
  private readonly lineStarts: number[];

  constructor(readonly source: string) {
    this.lineStarts = [0, ...Array.from(source.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  lineOf({ from }: SyntaxNode): number {
    let [low, high] = [0, this.lineStarts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.lineStarts[middle] <= from) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private text(node: SyntaxNode): string {
    return this.source.slice(node.from, node.to);
  }

  scope(head: SyntaxNode, body: SyntaxNode): PythonScope {
    const bases = head.name === "ClassDefinition" ? head.getChild("ArgList") : null;
    const scope: PythonScope = {
      line: this.lineOf(head),
      bases: bases ? childrenOf(bases).map((base) => this.text(base)) : [],
      assignments: [],
      calls: [],
      earlyReturns: [],
      definitions: new Map(),
      strings: () => this.strings(body),
    };
    for (const statement of childrenOf(body)) this.statement(statement, scope, true);
    return scope;
  }

  private statement(node: SyntaxNode, scope: PythonScope, isCertain: boolean, condition?: string): void {
    const children = childrenOf(node).filter(({ name }) => name !== "TypeDef");
    if (node.name === "FunctionDefinition" || node.name === "ClassDefinition") {
      const [name, body] = [node.getChild("VariableName"), node.getChild("Body")];
      if (name && body) scope.definitions.set(this.text(name), this.scope(node, body));
    } else if (node.name === "AssignStatement") {
      if (children.length === 3 && children[1].name === "AssignOp")
        scope.assignments.push({ target: this.text(children[0]), value: this.value(children[2]), condition });
    } else if (node.name === "UpdateStatement") {
      scope.assignments.push({ target: this.text(children[0]), value: this.code(node), condition });
    } else if (node.name === "ExpressionStatement") {
      const value = isCertain && children.length === 1 ? this.value(children[0]) : undefined;
      if (value?.kind === "call") scope.calls.push(value);
    } else {
      const returned = node.name === "IfStatement" && isCertain && children[2]?.getChild("ReturnStatement")?.lastChild;
      if (returned) scope.earlyReturns.push({ condition: this.text(children[1]), value: this.value(returned) });
      for (const [at, child] of children.entries()) {
        if (child.name !== "Body" && !child.type.is("Statement")) continue;
        const test = node.name === "IfStatement" ? this.text(children[at - 1]) : condition;
        this.statement(child, scope, isCertain && node.name === "StatementGroup", test);
      }
    }
  }

  private strings(node: SyntaxNode): PythonValue[] {
    if (STRINGS.has(node.name)) return node.parent?.name === "ExpressionStatement" ? [] : [this.value(node)];
    return node.name === "TypeDef" ? [] : childrenOf(node).flatMap((child) => this.strings(child));
  }

  private code(node: SyntaxNode): PythonValue {
    return { kind: "code", source: this.text(node), line: this.lineOf(node) };
  }

  private value(node: SyntaxNode): PythonValue {
    const line = this.lineOf(node);
    const children = childrenOf(node);
    if (children.some(isBroken) || children.some(isStar)) return this.code(node);
    switch (node.name) {
      case "None":
        return { kind: "constant", value: null, line };
      case "Boolean":
        return { kind: "constant", value: this.text(node) === "True", line };
      case "Number":
      case "UnaryExpression": {
        const value = Number(this.text(node).replaceAll("_", ""));
        return Number.isNaN(value) ? this.code(node) : { kind: "constant", value, line };
      }
      case "String":
      case "FormatString":
        return this.joined(node, [this.parts(node)]);
      case "ContinuedString":
        return this.joined(
          node,
          children.map((child) => this.parts(child)),
        );
      case "BinaryExpression":
        if (this.text(children[1]) !== "+") return this.code(node);
        return this.joined(node, [partsOf(this.value(children[0])), partsOf(this.value(children[2]))]);
      case "ParenthesizedExpression":
        return this.value(children[0]);
      case "ArrayExpression":
      case "TupleExpression":
      case "SetExpression":
        return { kind: COLLECTIONS[node.name], items: children.map((child) => this.value(child)), line };
      case "DictionaryExpression": {
        const values = children.map((child) => this.value(child));
        return { kind: "dict", entries: values.flatMap((key, at) => (at % 2 ? [] : [[key, values[at + 1]]])), line };
      }
      case "VariableName":
      case "MemberExpression":
        return /^[\w.]+$/.test(this.text(node)) ? { kind: "name", name: this.text(node), line } : this.code(node);
      case "CallExpression":
        return this.call(node, children[0], childrenOf(children[1]));
      default:
        return this.code(node);
    }
  }

  private call(node: SyntaxNode, callee: SyntaxNode, nodes: SyntaxNode[]): PythonCall {
    const line = this.lineOf(node);
    const call: PythonCall = { kind: "call", callee: this.value(callee), args: [], keywords: new Map(), line };
    for (let at = 0; at < nodes.length; at++) {
      if (nodes[at + 1]?.name === "AssignOp" && nodes[at + 2]) {
        call.keywords.set(this.text(nodes[at]), this.value(nodes[at + 2]));
        at += 2;
      } else call.args.push(this.value(nodes[at])); // A `*`, `**` or `for` stands here as `code`.
    }
    return call;
  }

  private joined(node: SyntaxNode, pieces: (Part[] | undefined)[]): PythonValue {
    const parts: Part[] = [];
    for (const piece of pieces) {
      if (!piece) return this.code(node);
      for (const part of piece) {
        if (typeof part === "string" && typeof parts.at(-1) === "string") parts[parts.length - 1] += part;
        else if (part !== "") parts.push(part);
      }
    }
    const line = this.lineOf(node);
    return parts.every((part) => typeof part === "string")
      ? { kind: "constant", value: parts.join(""), line }
      : { kind: "f-string", parts, line };
  }

  /** Nothing for bytes, and for `\N{NAME}`, which needs Unicode's table of names. */
  private parts(node: SyntaxNode): Part[] | undefined {
    const [opening, prefix, quote] = /^(\w*)('''|"""|'|")/.exec(this.text(node)) ?? [];
    if (!opening || /b/i.test(prefix) || childrenOf(node).some(isBroken)) return undefined;
    if (!this.text(node).slice(opening.length).endsWith(quote)) return undefined;
    const isRaw = /r/i.test(prefix);
    if (!isRaw && /(?<!\\)(\\\\)*\\N\{/.test(this.text(node))) return undefined;
    const literal = (from: number, to: number): string => {
      const written = this.source.slice(from, to);
      const text = /f/i.test(prefix) ? written.replace(/([{}])\1/g, "$1") : written;
      return isRaw ? text : unescaped(text);
    };
    const parts: Part[] = [];
    let from = node.from + opening.length;
    for (const field of node.getChildren("FormatReplacement")) {
      parts.push(literal(from, field.from), { field: this.text(field).slice(1, -1).trim() });
      from = field.to;
    }
    return [...parts, literal(from, node.to - quote.length)];
  }
}

type Part = string | { field: string };

function partsOf(value: PythonValue): Part[] | undefined {
  if (value.kind === "f-string") return value.parts;
  const text = stringOf(value);
  return text === undefined ? undefined : [text];
}

const ESCAPES: Record<string, string> = { "\n": "", a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

function unescaped(text: string): string {
  return text.replace(
    /\\(?:([0-7]{1,3})|(x\p{AHex}{2}|u\p{AHex}{4}|U00(?:0\p{AHex}|10)\p{AHex}{4})|([\n\\'"abfnrtv]))/gu,
    (_, octal?: string, hex?: string, letter = "") => {
      if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
      return hex ? String.fromCodePoint(Number.parseInt(hex.slice(1), 16)) : (ESCAPES[letter] ?? letter);
    },
  );
}
