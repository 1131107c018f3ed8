import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { TemplateError } from "../../../src/core/templates/errors";
import { compileTemplate } from "../../../src/core/templates/template";
import { parseJson } from "../../../src/json/parse";
import { field } from "../../../src/json/value";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const variables = parseJson(read("fixtures/variables.json"));

function outcome(source, options) {
  try {
    return { text: compileTemplate(source, options).render((name) => field(variables, name)).text };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { kind: error.kind, message: error.message, line: error.line };
  }
}

describe("gives Python's text, or Python's error, for", () => {
  for (const { source, ...expected } of JSON.parse(read("goldens/probes.json"))) {
    test(JSON.stringify(source), () => expect(outcome(source)).toMatchObject(expected));
  }
});

test("strftime_now writes the clock's time in the C locale", () => {
  const now = () => new Date(2024, 1, 5, 15, 4, 9);
  const { text } = outcome("{{ strftime_now('%a %j %y|%d %b %Y|%B %-d|%F %T|%I%p %%') }}", { now });
  expect(text).toBe("Mon 036 24|05 Feb 2024|February 5|2024-02-05 15:04:09|03PM %");
});

test.each([
  ["a\n{% if true %}\n{{ 1 + }}\n{% endif %}", 3],
  ["{# one\ntwo #}\n{% if x %}", 3],
  ["{% if false %}\n{% elif nope.x %}\n{% endif %}", 2],
  ["{% macro m() %}\n{{ nope.x }}\n{% endmacro %}\n\n{{ m() }}", 2],
  ["{% macro m() %}\na\n{% endmacro %}\n{{ m() + 1 }}", 4],
  ["{{ 'a\nb' }}\r\n{{ raise_exception('no') }}", 3],
])("an error in %j is on line %i", (source, line) => {
  expect(outcome(source).line).toBe(line);
});

test.each([
  ["{% include 'secret.txt' %}", "{% include %}"],
  ["{% import 'os' as os %}", "{% import %}"],
  ["{{ people|groupby('age')|list }}", "|groupby"],
  ["{% for x in people recursive %}{% endfor %}", "recursive loop"],
  ["{% set a | upper %}x{% endset %}", "a filter on {% set %}"],
  ["{{ 'a'.casefold() }}", "casefold()"],
  ["{{ schema.items }}", "builtin_function_or_method as text"],
  ["{{ '%e' % 1 }}", 'format "e"'],
])("%s is refused by name", (source, name) => {
  expect(outcome(source)).toMatchObject({ kind: "Unsupported", message: expect.stringContaining(name) });
});

const FOREVER = (body) => `{% for a in range(100000) %}{% for b in range(100000) %}${body}{% endfor %}{% endfor %}`;
const GROWING = (start, step) =>
  `{% set ns = namespace(x=${start}) %}{% for a in range(99) %}{% set ns.x = ${step} %}{% endfor %}`;

test.each([
  [FOREVER(""), "ran for more than"],
  [`{% set s = 'ab' * 4000000 %}${FOREVER("{% if 'c' in s|upper %}{% endif %}")}`, "ran for more than"],
  ["{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(99) }}", "ran for more than"],
  [`${GROWING("[]", "[ns.x, ns.x]")}{{ ns.x|tojson }}`, "ran for more than"],
  ["{{ ('a' * 9000000).strip('b' * 9000000 ~ 'a') }}", "ran for more than"],
  [`{% set s = 'a' * 9000000 %}${FOREVER("{{ ordered[s ~ b] }}")}`, "ran for more than"],

  [GROWING("'a'", "ns.x ~ ns.x"), "a text of more than"],
  [FOREVER("{{ 'a' * 1000000 }}"), "a text of more than"],
  ["{{ 'a' * 10 ** 12 }}", "a text of more than"],
  ["{{ 'a'|indent(10 ** 9) }}", "a text of more than"],
  ["{{ [1] * 10 ** 9 }}", "a list of more than"],
  ["{{ 9 ** 9 ** 9 ** 9 ** 9 }}", "an integer of more than"],
])("the runaway template %s is stopped, and the next one renders", (source, reason) => {
  const timeLimitInMs = reason.startsWith("ran") ? 50 : undefined;
  expect(outcome(source, { timeLimitInMs })).toMatchObject({
    kind: "Runaway",
    message: expect.stringContaining(reason),
  });
  expect(outcome("{{ range(20000)|sum }}")).toEqual({ text: "199990000" });
});

test("a macro that never returns raises as in Python, for its row alone", () => {
  expect(outcome("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}").kind).toBe("RecursionError");
});

test("a template that hoards memory is stopped", () => {
  const hoard =
    "{% set ns = namespace(x=[]) %}{% for a in range(999) %}{% set ns.x = [ns.x, ('a' * 9000000 ~ a)|upper] %}{% endfor %}";
  expect(outcome(hoard, { timeLimitInMs: 60_000 }).message).toContain("MB of memory");
});

test("a pause of the process does not count against a template's time", () => {
  const template = compileTemplate("{% for i in range(30000) %}{% endfor %}done");
  let time = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => {
    time += 5000;
    return time;
  });
  expect(template.render(() => undefined).text).toBe("done");
  clock.mockRestore();
});
