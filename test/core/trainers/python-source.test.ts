import { assert, test } from "vitest";
import { assignedTo, calleeOf, definitionAt, readPython, stringOf } from "../../../src/core/trainers/python-source";

const read = (expression) => assignedTo(readPython(`x = ${expression}\n`), "x");

test("strings have the value that Python gives them", () => {
  for (const [written, value] of [
    [String.raw`"a\n\t\\n\x41\101\u00e9\U0001F600\q\""`, 'a\n\t\\nAAé😀\\q"'],
    [String.raw`r'a\n\''`, String.raw`a\n\'`],
    ['"""a\r\n"b" \\\nc"""', 'a\n"b" c'],
    ['(\n "a" # why\n \'b\'\n """c"""\n)', "abc"],
    ['"a" + ("b" "c") + f"{{d}}"', "abc{d}"],
    ['""', ""],
    ['"{{a}}"', "{{a}}"],
  ])
    assert.strictEqual(stringOf(read(written)), value, written);
});

test("an f-string keeps its fields as written", () => {
  assert.deepEqual(read(String.raw`f"a\n{row['x']}{{{y!r}}}" "{z}"`).parts, [
    "a\n",
    { field: "row['x']" },
    "{",
    { field: "y!r" },
    "}{z}",
  ]);
});

test("what would have to be run is code, never a guess", () => {
  for (const written of ['"a" * 2', '"a" + b', 'b"a"', '"\\N{DASH}"', "[*a]", "{**a}", "[a for a in b]", "a[0]", "-a"])
    assert.deepEqual(read(written), { kind: "code", source: written, line: 1 });
  assert.strictEqual(read("f(**more)").args[0].kind, "code");
});

test("calls give their arguments and lines, and a call in a branch is left out", () => {
  const { calls } = readPython(
    'add(\n  "one",\n  # why\n  slots=[{"a"}, {"k": None}, (True, -1_0)],\n  kind=a.B,\n)\nif x:\n  add("two")\n',
  );
  assert.deepEqual(calls.map(calleeOf), ["add"]);
  const [{ args, keywords, line }] = calls;
  assert.deepEqual([line, stringOf(args[0]), keywords.get("kind")], [1, "one", { kind: "name", name: "a.B", line: 5 }]);
  const [set, dict, tuple] = keywords.get("slots").items;
  assert.deepEqual([set.kind, dict.entries[0].map(({ value }) => value)], ["set", ["k", null]]);
  assert.deepEqual(
    tuple.items.map(({ value }) => value),
    [true, -10],
  );
});

test("classes and functions give their bases, assignments and strings", () => {
  const module = readPython(`
@decorated
class A(B, c.D):
    """Doc."""
    first: str = "one"

    @staticmethod
    def f(self, a: "T", b: int = 2, c="three") -> "U":
        if a:
            self.text = "four"
        else:
            self.text = f"five {a}"
        return "six".join(a)
N = "a"
N += "b"
`);
  assert.deepEqual(definitionAt(module, "A").bases, ["B", "c.D"]);
  assert.strictEqual(stringOf(assignedTo(definitionAt(module, "A"), "first")), "one");
  const f = definitionAt(module, "A", "f");
  assert.equal(f.line, 8);
  assert.deepEqual(
    f.assignments.map(({ target, value }) => `${target}:${value.line}`),
    ["self.text:10", "self.text:12"],
  );
  assert.deepEqual(f.strings().map(stringOf), ["four", undefined, "six"]);
  assert.strictEqual(assignedTo(module, "N").kind, "code");
  assert.strictEqual(module.syntaxErrorLine, undefined);
});

test("a syntax error has its line, and an unclosed string has no value", () => {
  const module = readPython('a = "b"\nc = "d\ne = 1\n');
  assert.strictEqual(module.syntaxErrorLine, 2);
  assert.strictEqual(stringOf(assignedTo(module, "a")), "b");
  assert.strictEqual(stringOf(assignedTo(module, "c")), undefined);
});
