// axolotl gives a template only those keys of a turn that it spells out on a variable named `message`.
import { parseTemplate } from "../../templates/parse";
import type { Expression, Member } from "../../templates/syntax";

/** `message.a["b"]` gives both keys. `message.get("a")` gives only `get`, so that key never reaches the template. */
export function messageKeysOf(source: string): string[] {
  const keys = new Set<string>();
  const pending: unknown[] = [parseTemplate(source)];
  while (pending.length > 0) {
    const node = pending.pop();
    if (typeof node !== "object" || node === null) continue;
    if (isMember(node) && baseOf(node) === "message") {
      const { property, computed } = node;
      if (property.type === (computed ? "StringLiteral" : "Identifier")) keys.add(property.value);
    }
    for (const child of node instanceof Map ? node : Object.values(node)) pending.push(child);
  }
  return [...keys].sort();
}

const isMember = (node: object): node is Member => "type" in node && node.type === "MemberExpression";

function baseOf(node: Expression): string | undefined {
  if (node.type === "MemberExpression") return baseOf(node.object);
  return node.type === "Identifier" ? node.value : undefined;
}
