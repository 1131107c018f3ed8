// Watches a template render stand-ins for contents, to prove that it writes any real contents in the same way.
//
// A real content is not empty and has no white space at its ends. The template may copy it, trim it, and look for a
// text in it: that text is then a needle, which the real content must not hold. Whatever else touches a stand-in, or
// is not known here, ends the proof.
import { attributeName } from "./expressions";
import type { Evaluate, Watcher } from "./scope";
import { type Binary, type Call, type Expression, NEGATED_TEST, TEST } from "./syntax";
import { Callable, isDict, Lazy, Loop, Markup, Namespace, type Value, View } from "./values";

/** Letters survive any quoting, so they tell where a stand-in has gone. */
export const TAG = "qzstandin";
/** Escaping, quoting or a change of case spoils the rest. */
export const standIn = (index: number): string => `\ufdd0${TAG}${index}'"<\\\nX\ufdd1`;
export const STAND_IN = new RegExp(`\ufdd0${TAG}(\\d+)'"<\\\\\nX\ufdd1`, "g");
const WHOLE_CONTENT = new RegExp(`^\\s*${STAND_IN.source}\\s*$`);

const words = (list: string): Set<string> => new Set(list.split(" "));
const TYPE_TESTS = words(
  "defined undefined none boolean true false integer float number string mapping iterable sequence",
);
const TRIMS = words("trim strip lstrip rstrip");
const SEARCHES = words(
  "startswith endswith split rsplit partition rpartition replace removeprefix removesuffix count find",
);
const LIST_FILTERS = words("length count list first last reverse items default d");
const BY_ATTRIBUTE = words("selectattr rejectattr map");

function holdsStandIn(value: Value | undefined, depth = 0): boolean {
  if (typeof value === "string") return value.includes(TAG);
  // A generator cannot be looked into, and a namespace may hold itself.
  if (value instanceof Lazy || depth > 8) return true;
  if (value instanceof Markup) return holdsStandIn(value.text);
  const items =
    value instanceof Namespace
      ? [...value.attributes.values()]
      : value instanceof View || value instanceof Loop
        ? value.items
        : Array.isArray(value) || isDict(value)
          ? Object.values(value)
          : [];
  return items.some((item) => holdsStandIn(item, depth + 1));
}

const anyHolds = (values: Value[]): boolean => values.some((value) => holdsStandIn(value));
const isText = (value: Value | undefined): boolean => typeof value === "string" || value instanceof Markup;
const isMarkedText = (value: Value | undefined): boolean => isText(value) && holdsStandIn(value);

function filterName(node: Expression): string | undefined {
  if (node.type !== "FilterExpression") return undefined;
  const callee = node.filter.type === "CallExpression" ? node.filter.callee : node.filter;
  return callee.type === "Identifier" ? callee.value : undefined;
}

export class StandInWatcher implements Watcher {
  private needles = new Set<string>();
  private isSound = true;
  /** Lengths of contents that were taken, less those that were only compared with 0. */
  private numLengths = 0;
  private lastLength?: Expression;
  /** The values of the operands of each expression that is under way. */
  private readonly values: Value[] = [];

  /** The needles of a rendering, or nothing if it may depend on the contents in another way. */
  needlesOf(render: () => void): string[] | undefined {
    this.needles = new Set();
    this.isSound = true;
    this.numLengths = this.values.length = 0;
    render();
    return this.isSound && this.numLengths === 0 ? [...this.needles] : undefined;
  }

  iterable(evaluate: Evaluate): Evaluate {
    return (frame) => {
      const value = evaluate(frame);
      this.isSound &&= !isMarkedText(value);
      return value;
    };
  }

  expression(node: Expression, evaluate: Evaluate): Evaluate {
    return (frame) => {
      const { length } = this.values;
      const value = evaluate(frame);
      const operands = this.values.splice(length, Infinity, value);
      this.isSound &&= this.allows(node, operands, value);
      return value;
    };
  }

  private allows(node: Expression, operands: Value[], result: Value): boolean {
    switch (node.type) {
      case "MemberExpression": {
        const [owner, ...keys] = operands;
        // A bound method would work on its owner unseen. A dict's only give out its items.
        if (result instanceof Callable && !isDict(owner)) return !holdsStandIn(owner);
        const isByName = attributeName(node) !== undefined || node.property.type === "StringLiteral";
        return !anyHolds(keys) && (isByName || !isMarkedText(owner));
      }
      case "ObjectLiteral":
        return !anyHolds(operands.filter((_, index) => index % 2 === 0));
      case "CallExpression":
        return this.allowsCall(node, operands);
      case "FilterExpression":
        return this.allowsFilter(node, operands);
      case "BinaryExpression":
        return this.allowsBinary(node, operands);
      default:
        return true;
    }
  }

  private allowsCall({ callee, args: nodes }: Call, operands: Value[]): boolean {
    const [subject, ...args] = operands;
    if (nodes.some(({ type }) => type === "SpreadExpression")) return !anyHolds(operands);
    // A macro's body is watched too. A namespace only stores its keywords.
    if (subject instanceof Callable) {
      const isNamespace =
        subject.typeName === "type" && nodes.every(({ type }) => type === "KeywordArgumentExpression");
      return subject.typeName === "Macro" || isNamespace || !anyHolds(args);
    }
    const name = (callee.type === "MemberExpression" && attributeName(callee)) || "";
    if (!holdsStandIn(subject)) return !anyHolds(args) || (name === "join" && Array.isArray(args[0]));
    return nodes.every(({ type }) => type !== "KeywordArgumentExpression") && this.allowsMethod(name, subject, args);
  }

  private allowsMethod(name: string, subject: Value, args: Value[]): boolean {
    const [first = " "] = args;
    if (typeof subject !== "string" || typeof first !== "string" || anyHolds(args)) return false;
    if (TRIMS.has(name)) return /^[ \t\r\n]*$/.test(first);
    return (
      SEARCHES.has(name) &&
      args.length > 0 &&
      !args.some((arg) => typeof arg === "number" && name.endsWith("with")) &&
      this.allowsSearch(subject, first)
    );
  }

  private allowsSearch(text: Value, needle: Value): boolean {
    if (typeof text !== "string" || typeof needle !== "string" || holdsStandIn(needle)) return false;
    this.needles.add(needle);
    return WHOLE_CONTENT.test(text);
  }

  private allowsFilter(node: Expression & { type: "FilterExpression" }, operands: Value[]): boolean {
    const name = filterName(node) ?? "";
    const [subject, ...args] = operands;
    if (!anyHolds(operands) || name === "default" || name === "d") return true;
    if (name.startsWith(TEST))
      return TYPE_TESTS.has(name.slice((name.startsWith(NEGATED_TEST) ? NEGATED_TEST : TEST).length));
    if (anyHolds(args)) return false;
    if (!isText(subject)) {
      // The attribute comes first, and `map` must have it as its one keyword.
      const isNamed =
        name !== "map" ||
        (args.length === 1 &&
          node.filter.type === "CallExpression" &&
          node.filter.args[0].type === "KeywordArgumentExpression");
      return LIST_FILTERS.has(name) || (BY_ATTRIBUTE.has(name) && isNamed && args[0] === "role");
    }
    if (name !== "length")
      return name === "string" || ((name === "trim" || name === "replace") && this.allowsMethod(name, subject, args));
    this.numLengths++;
    this.lastLength = node;
    return true;
  }

  private allowsBinary(node: Binary, operands: Value[]): boolean {
    const { operator, right: rightNode } = node;
    if (this.lastLength === node.left) {
      this.lastLength = undefined;
      if (rightNode.type === "IntegerLiteral" && rightNode.value === 0 && /^(>|==|!=)$/.test(operator.value))
        this.numLengths--;
    }
    if (/^(and|or|\+|~)$/.test(operator.value) || !anyHolds(operands)) return true;
    // A literal on the right of `==` is not evaluated.
    const [left, right = rightNode.type === "StringLiteral" ? rightNode.value : null] = operands;
    if (operands.length > 2) return false;
    if (operator.value === "in" || operator.value === "not in") {
      if (holdsStandIn(left)) return false;
      return isText(right)
        ? this.allowsSearch(right, left)
        : isDict(right) || (Array.isArray(right) && typeof left === "string" && !right.some(isMarkedText));
    }
    if (operator.value !== "==" && operator.value !== "!=") return false;
    const [marked, other] = holdsStandIn(left) ? [left, right] : [right, left];
    if (!isText(other)) return isText(marked) || typeof other !== "object" || other === null || marked === other;
    return (
      !isText(marked) || (typeof other === "string" && /^[ \t\r\n]*$/.test(other)) || this.allowsSearch(marked, other)
    );
  }
}
