// The functions that every template can call.
import { spend } from "./budget";
import { raise, typeError, unsupported } from "./errors";
import { repr, str } from "./print";
import { strftime } from "./strftime";
import {
  bind,
  Callable,
  dictEntries,
  dictOf,
  integer,
  isDict,
  itemsOf,
  type Keywords,
  Namespace,
  type Value,
  View,
} from "./values";

const MAX_RANGE = 100_000;

function range(args: Value[]): Value {
  if (args.length < 1 || args.length > 3) typeError(`range expected 1 to 3 arguments, got ${args.length}`);
  const [start, stop, step = 1] = (args.length === 1 ? [0, args[0]] : args).map(integer);
  if (step === 0) raise("ValueError", "range() arg 3 must not be zero");
  const length = Math.max(Math.ceil((stop - start) / step), 0);
  if (length > MAX_RANGE)
    raise("OverflowError", `Range too big. The sandbox blocks ranges larger than MAX_RANGE (${MAX_RANGE}).`);
  spend(length >> 3);
  const items = Array.from({ length }, (_, index) => start + index * step);
  return new View("range", items, `${start}, ${stop}${step === 1 ? "" : `, ${step}`}`);
}

function entriesOfCall([source]: Value[], keywords: Keywords): Value[][] {
  const given = source === undefined ? [] : isDict(source) ? dictEntries(source) : itemsOf(source).map(itemsOf);
  if (given.some((entry) => entry.length !== 2))
    raise("ValueError", "dictionary update sequence elements must have length 2");
  return [...given, ...(keywords ?? [])];
}

export function setAttribute(target: Value, name: string, value: Value): void {
  if (!(target instanceof Namespace)) raise("TemplateRuntimeError", "cannot assign attribute on non-namespace object");
  if (name[0] === "_") {
    const reason = `Chat templates cannot store underscore-prefixed attributes on a namespace, but got ${repr(name)}.`;
    raise("SecurityError", `${reason} Please rename the attribute.`);
  }
  target.attributes.set(name, value);
}

function namespace(args: Value[], keywords: Keywords): Value {
  const made = new Namespace();
  for (const [name, value] of args.length === 0 ? (keywords ?? []) : entriesOfCall(args, keywords))
    setAttribute(made, str(name), value);
  return made;
}

function joiner([separator = ", "]: Value[]): Value {
  let calls = 0;
  return new Callable(() => (calls++ === 0 ? "" : separator), "Joiner");
}

function ofOneText(name: string, parameter: string, body: (text: string) => Value): [string, Callable] {
  return [
    name,
    new Callable((args, keywords) => body(str(bind(name, [parameter], args, keywords)[0] ?? null)), "function"),
  ];
}

export function globalsAt(now: () => Date): Map<string, Value> {
  return new Map([
    ["range", new Callable(range, "function")],
    ["dict", new Callable((args, keywords) => dictOf(entriesOfCall(args, keywords)), "TemplateDict")],
    ["namespace", new Callable(namespace, "type")],
    ["joiner", new Callable(joiner, "type")],
    ofOneText("raise_exception", "message", (message) => raise("TemplateError", message)),
    ofOneText("strftime_now", "format", (format) => strftime(format, now())),
    ...["cycler", "lipsum"].map((name): [string, Callable] => [name, new Callable(() => unsupported(`${name}()`))]),
  ]);
}
