// Parses with @huggingface/jinja. What its grammar lacks is first rewritten into forms that it has.
import { parse } from "@huggingface/jinja";
import { raise, SYNTAX, unsupported } from "./errors";
import { lex, type Tag, type Word } from "./lexer";
import { BODY, NEGATED_TEST, NOTHING, NUMBER, type Statement, TEST } from "./syntax";

interface Token {
  type: string;
  value: string;
  line: number;
  group?: number;
}

const OPERATOR_TYPES = new Map(
  Object.entries({
    OpenParen: "(",
    CloseParen: ")",
    OpenSquareBracket: "[",
    CloseSquareBracket: "]",
    OpenCurlyBracket: "{",
    CloseCurlyBracket: "}",
    Comma: ",",
    Dot: ".",
    Colon: ":",
    Pipe: "|",
    Equals: "=",
    AdditiveBinaryOperator: "+,-,~",
    MultiplicativeBinaryOperator: "*,/,//,%",
    ExponentiationBinaryOperator: "**",
    ComparisonBinaryOperator: "<,>,<=,>=,==,!=,not in",
  }).flatMap(([type, symbols]) => (symbols === "," ? [symbols] : symbols.split(",")).map((symbol) => [symbol, type])),
);
const KEYWORDS = new Set(["and", "or", "not", "in", "is", "if", "else"]);
/** The tags that may come next inside each block; the last one closes it. */
const BLOCKS = new Map([
  ["if", ["elif", "else", "endif"]],
  ["for", ["else", "endfor"]],
  ...["set", "macro", "call", "filter", "with", "generation"].map((name): [string, string[]] => [name, [`end${name}`]]),
]);
const REFUSED_TAGS = new Set(["autoescape", "block", "extends", "from", "import", "include", "print"]);

const isOperator = (word: Word | undefined, symbols: string): boolean =>
  word?.kind === "operator" && word.value.length === 1 && symbols.includes(word.value);
const isName = (word: Word | undefined, name: string): boolean => word?.kind === "name" && word.value === name;

function isOperand(words: Word[], index: number): boolean {
  const word = words[index];
  if (!word || word.kind === "operator") return false;
  return word.kind !== "name" || !KEYWORDS.has(word.value) || isOperator(words[index - 1], ".");
}

const endsOperand = (words: Word[], index: number): boolean =>
  isOperand(words, index) || isOperator(words[index], ")]}");

function made(line: number, ...values: string[]): Word[] {
  return values.map((value) => ({ kind: OPERATOR_TYPES.has(value) ? "operator" : "name", value, line }));
}

/** The index after the word at `start`, or after the bracket that closes it. */
function skip(words: Word[], start: number): number {
  let index = start;
  for (let depth = 0; index === start || depth > 0; index++)
    depth += isOperator(words[index], "([{") ? 1 : isOperator(words[index], ")]}") ? -1 : 0;
  return index;
}

/** `x is not divisibleby 3` becomes the filter `x | #is not divisibleby(3)`: Jinja gives both one precedence. */
function testsAsFilters(original: Word[]): Word[] {
  const words = [...original];
  for (let index = 0; index < words.length; index++) {
    const { line } = words[index];
    if (!endsOperand(words, index - 1)) continue;
    if (isName(words[index], "not") && isName(words[index + 1], "in")) words.splice(index, 2, ...made(line, "not in"));
    if (!isName(words[index], "is")) continue;
    const isNegated = isName(words[index + 1], "not");
    const name = words[index + (isNegated ? 2 : 1)];
    if (name?.kind !== "name") raise(SYNTAX, "expected the name of a test after 'is'", line);
    words.splice(index, isNegated ? 3 : 2, ...made(line, "|", (isNegated ? NEGATED_TEST : TEST) + name.value));
    const start = index + 2;
    if (isName(words[start], "is")) raise(SYNTAX, "You cannot chain multiple tests with is", line);
    if (!isOperand(words, start) && !isOperator(words[start], "[{")) continue;
    let end = skip(words, start);
    while (isOperator(words[end], ".[(")) end = isOperator(words[end], ".") ? end + 2 : skip(words, end);
    words.splice(end, 0, ...made(line, ")"));
    words.splice(start, 0, ...made(line, "("));
  }
  return words;
}

function tokenOf({ kind, value, line }: Word): Token {
  if (kind === "string") return { type: "StringLiteral", value, line };
  if (kind === "operator") return { type: OPERATOR_TYPES.get(value) ?? "Semicolon", value, line };
  if (kind === "number" && /^\d{1,15}$/.test(value)) return { type: "NumericLiteral", value, line };
  return { type: "Identifier", value: kind === "number" ? NUMBER + value : value, line };
}

function expressionTokens(original: Word[]): Token[] {
  const words = testsAsFilters(original);
  const tokens: Token[] = [];
  const brackets = [{ group: -1, isTuple: false }];
  for (const [index, word] of words.entries()) {
    const previous = words[index - 1];
    // The parser would read `[a b]` as `[a, b]`.
    if (
      brackets.length > 1 &&
      endsOperand(words, index - 1) &&
      isOperand(words, index) &&
      (word.kind !== "string" || previous.kind !== "string")
    )
      raise(SYNTAX, `expected token ',', got '${word.kind === "string" ? word.kind : word.value}'`, word.line);
    if (isOperator(word, "([{"))
      brackets.push({ group: index, isTuple: word.value === "(" && !endsOperand(words, index - 1) });
    if (isOperator(word, ")]}") && brackets.pop()?.isTuple && isOperator(previous, "(,"))
      tokens.push(...made(word.line, ...(previous.value === "(" ? [NOTHING, ",", NOTHING] : [NOTHING])).map(tokenOf));
    tokens.push({ ...tokenOf(word), group: brackets[brackets.length - 1].group });
  }
  return tokens;
}

/** The parser knows `a, b` as a tuple only in parentheses. */
function withTupleEnclosed(words: Word[], start: number, end = words.length): Word[] {
  for (let index = start; index < end; index = skip(words, index)) {
    if (!isOperator(words[index], ",")) continue;
    const { line } = words[index];
    return [
      ...words.slice(0, start),
      ...made(line, "("),
      ...words.slice(start, end),
      ...made(line, ")"),
      ...words.slice(end),
    ];
  }
  return words;
}

/** `generation` and `with` become filter blocks, and a chain of filters becomes one expression. */
function statementWords(name: string, rest: Word[], line: number): [string, Word[]] {
  if (name === "generation" || name === "with")
    return ["filter", [...made(line, `#${name}`, "("), ...rest, ...made(line, ")")]];
  if (name === "filter") return [name, [...made(line, "#filter", "(", BODY, "|"), ...rest, ...made(line, ")")]];
  if (name === "endgeneration" || name === "endwith") return ["endfilter", rest];
  if (name === "for" && isName(rest.at(-1), "recursive") && endsOperand(rest, rest.length - 2))
    unsupported("a recursive loop", line);
  if (name === "set" && isOperator(rest[1], "|")) unsupported("a filter on {% set %}", line);
  // Jinja allows a colon at the end of a block's opening tag.
  const words = isOperator(rest.at(-1), ":") ? rest.slice(0, -1) : rest;
  if (name !== "for") return [name, words];
  const start = words.findIndex((word) => isName(word, "in")) + 1;
  let end = start;
  while (end < words.length && !isName(words[end], "if")) end = skip(words, end);
  return [name, withTupleEnclosed(words, start, end)];
}

/** The parser fails with no position, or not at all, when blocks do not nest. */
function checkNesting(tags: Tag[]): void {
  const open: { name: string; next: string[]; line: number }[] = [];
  const hint = (): string => {
    const block = open.at(-1);
    if (!block) return "";
    const expected = (block.name === "for" ? block.next.toReversed() : block.next)
      .map((name) => `'${name}'`)
      .join(" or ");
    return ` Jinja was looking for the following tags: ${expected}. The innermost block that needs to be closed is '${block.name}'.`;
  };
  for (const tag of tags) {
    if (tag.kind !== "block") continue;
    if (tag.words[0]?.kind !== "name") raise(SYNTAX, "tag name expected", tag.line);
    const name = tag.words[0].value;
    const block = open.at(-1);
    const next = BLOCKS.get(name);
    if (REFUSED_TAGS.has(name)) unsupported(`{% ${name} %}`, tag.line);
    if (next) {
      const isInline =
        name === "set" && !isOperator(tag.words[2], "|") && tag.words.some((word) => isOperator(word, "="));
      if (!isInline) open.push({ name, next, line: tag.line });
    } else if (block?.next.includes(name)) {
      if (name.startsWith("end")) open.pop();
      else if (name === "else") block.next = block.next.slice(-1);
    } else if (name !== "break" && name !== "continue") {
      raise(SYNTAX, `Encountered unknown tag '${name}'.${hint()}`, tag.line);
    }
  }
  if (open.length > 0) raise(SYNTAX, `Unexpected end of template.${hint()}`, open[open.length - 1].line);
}

function tagTokens(tag: Tag): Token[] {
  const token = (type: string, value: string): Token => ({ type, value, line: tag.line });
  if (tag.kind === "text") return [token("Text", tag.text)];
  const marker = token("Comment", String(tag.line));
  if (tag.kind === "print")
    return [
      marker,
      token("OpenExpression", "{{"),
      ...expressionTokens(withTupleEnclosed(tag.words, 0)),
      token("CloseExpression", "end of print statement"),
    ];
  const [name, rest] = statementWords(tag.words[0].value, tag.words.slice(1), tag.line);
  return [
    marker,
    token("OpenStatement", "{%"),
    token("Identifier", name),
    ...expressionTokens(rest),
    token("CloseStatement", "end of statement block"),
  ];
}

export function parseTemplate(source: string): Statement[] {
  const tags = lex(source);
  checkNesting(tags);
  const tokens = tags.flatMap(tagTokens);
  // The parser's errors have no position, so watch which token it read last.
  let last: Token | undefined;
  const watched = new Proxy(tokens, {
    get(target, key) {
      const value = Reflect.get(target, key);
      if (typeof value === "object") last = value;
      return value;
    },
  });
  try {
    return parse(watched as Parameters<typeof parse>[0]).body as Statement[];
  } catch (error) {
    if (error instanceof RangeError) return raise(SYNTAX, "the template is nested too deeply", last?.line);
    return raise(SYNTAX, `unexpected '${last?.value.replace(/^#\w+ (not )?/, "")}'`, last?.line);
  }
}
