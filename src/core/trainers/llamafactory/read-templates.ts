// The calls of `register_template` in the trainer's `data/template.py`.
import {
  assignedTo,
  calleeOf,
  definitionAt,
  type PythonCall,
  type PythonScope,
  type PythonValue,
  readPython,
  stringOf,
} from "../python-source";
import {
  CONTENT,
  MEDIA,
  type Medium,
  plainAnswerSlots,
  type Slot,
  type SlotTemplate,
  TEMPLATE_CLASSES,
  type ToolFormat,
  type Unread,
} from "./template";

/** A declaration that would have to be run, or that has a part we do not know. */
export class UnreadDeclaration extends Error {
  constructor(
    readonly line: number,
    what: string,
  ) {
    super(what);
  }
}

/** Each template's name with its declaration. */
export function declarationsIn(module: PythonScope): Map<string, PythonCall> {
  const declarations = new Map<string, PythonCall>();
  for (const call of module.calls) {
    const name = stringOf(call.keywords.get("name") ?? call.args[0]);
    if (calleeOf(call) === "register_template" && name !== undefined) declarations.set(name, call);
  }
  return declarations;
}

const PLAIN_DECLARATION = /^register_template\(\n +name="([^"\\\n]*)",\n(?:(?: .*)?\n)*\)$/gm;

/** Empties the declarations of all templates but one, which are most of what the parser would read. Lines stay. */
export function withOneDeclaration(source: string, wanted: string | undefined): string {
  return source.replace(PLAIN_DECLARATION, (call, name) =>
    name === wanted || /"""|'''/.test(call) ? call : `register_template(name="${name}"${call.replace(/.+/g, "")})`,
  );
}

/** These do not change ids or labels. The config overrides the two about thinking wherever they count. */
const IGNORED = ["name", "replace_jinja_template", "enable_thinking", "preserve_thinking"];

interface Formatter {
  className: string;
  slots: Slot[];
  toolFormat: string;
}

/** With no declaration, gives the defaults. Throws `UnreadDeclaration`. */
export function readTemplate(
  module: PythonScope,
  declaration: PythonCall | undefined,
  toolFormat: (name: string) => ToolFormat | Unread,
): SlotTemplate {
  const unread = new Map(declaration?.keywords);
  const reader = new LiteralReader(module);
  function take<Read>(key: string, read: (value: PythonValue) => Read): Read | undefined {
    const value = unread.get(key);
    unread.delete(key);
    return !value || (value.kind === "constant" && value.value === null) ? undefined : read.call(reader, value);
  }
  const slots = (key: string, ...classNames: string[]): Slot[] | undefined =>
    take(key, (value) => reader.formatter(value, classNames).slots);

  const efficientEos = take("efficient_eos", reader.flag) ?? false;
  const user = slots("format_user", "StringFormatter") ?? [CONTENT];
  const assistant = slots("format_assistant", "StringFormatter") ?? plainAnswerSlots(efficientEos);
  const call = take("format_function", (value) => reader.formatter(value, ["FunctionFormatter", "StringFormatter"]));
  const tools = take("format_tools", (value) => reader.formatter(value, ["ToolFormatter", "StringFormatter"]));
  const formatOf = (formatter?: Formatter): ToolFormat | Unread => toolFormat(formatter?.toolFormat ?? "default");
  const template: SlotTemplate = {
    className: take("template_class", reader.templateClass) ?? "Template",
    prefix: slots("format_prefix", "EmptyFormatter") ?? [],
    system: slots("format_system", "StringFormatter") ?? [CONTENT],
    user,
    assistant,
    observation: slots("format_observation", "StringFormatter") ?? user,
    call: {
      slots: call?.slots ?? assistant,
      format: call?.className === "StringFormatter" ? undefined : formatOf(call),
    },
    tools: typeof tools?.slots[0] === "string" ? { slot: tools.slots[0] } : { format: formatOf(tools) },
    defaultSystem: take("default_system", reader.text) ?? "",
    stopWords: take("stop_words", reader.texts) ?? [],
    thoughtWords: take("thought_words", reader.pair) ?? reader.defaultPair("thought_words"),
    toolCallWords: take("tool_call_words", reader.pair) ?? reader.defaultPair("tool_call_words"),
    efficientEos,
    replaceEos: take("replace_eos", reader.flag) ?? false,
    ...(take("mm_plugin", reader.media) ?? { media: [] }),
  };
  for (const [key, { line }] of unread) {
    if (!IGNORED.includes(key)) throw new UnreadDeclaration(line, `it sets ${key}, which Tokenloom does not know`);
  }
  const positional = declaration?.args[declaration.keywords.has("name") ? 0 : 1];
  if (positional) throw new UnreadDeclaration(positional.line, "it has an argument without a name");
  return template;
}

class LiteralReader {
  constructor(private readonly module: PythonScope) {}

  /** A name stands for the module's constant, where that is assigned once. */
  private resolved(value: PythonValue): PythonValue {
    const given = this.module.assignments.filter(({ target }) => value.kind === "name" && target === value.name);
    return given.length === 1 ? given[0].value : value;
  }

  private refuse({ line }: PythonValue, expected: string): never {
    throw new UnreadDeclaration(line, `it has code in place of ${expected}`);
  }

  text(value: PythonValue): string {
    return stringOf(this.resolved(value)) ?? this.refuse(value, "a string");
  }

  flag(value: PythonValue): boolean {
    return value.kind === "constant" ? Boolean(value.value) : this.refuse(value, "True or False");
  }

  private list(given: PythonValue): PythonValue[] {
    const value = this.resolved(given);
    return value.kind === "list" || value.kind === "tuple" ? value.items : this.refuse(given, "a list");
  }

  texts(value: PythonValue): string[] {
    return this.list(value).map((item) => this.text(item));
  }

  pair(value: PythonValue): [string, string] {
    const texts = this.texts(value);
    return texts.length === 2 ? [texts[0], texts[1]] : this.refuse(value, "two strings");
  }

  /** `register_template` passes these on as `key or (DEFAULT)`. */
  defaultPair(key: string): [string, string] {
    const register = definitionAt(this.module, "register_template");
    const made = register && assignedTo(register, "TEMPLATES[name]");
    const passed = made?.kind === "call" ? made.keywords.get(key) : undefined;
    const source = passed?.kind === "code" ? passed.source.replace(/^\w+\s+or\s/, "default = ") : "";
    const value = assignedTo(readPython(source), "default");
    if (!value) throw new UnreadDeclaration(register?.line ?? 1, `register_template has no literal default for ${key}`);
    return this.pair(value);
  }

  templateClass(value: PythonValue): SlotTemplate["className"] {
    const name = value.kind === "name" ? value.name : this.refuse(value, "a class");
    const known = TEMPLATE_CLASSES.find((className) => className === name);
    if (!known) throw new UnreadDeclaration(value.line, `its class ${name} is code that Tokenloom does not know`);
    return known;
  }

  formatter(given: PythonValue, classNames: string[]): Formatter {
    const value = this.resolved(given);
    const className = (value.kind === "call" && calleeOf(value)) || "";
    if (value.kind !== "call" || !classNames.includes(className)) return this.refuse(given, classNames.join(" or "));
    const slots = value.keywords.get("slots") ?? value.args[0];
    const toolFormat = value.keywords.get("tool_format") ?? value.args[1];
    // A bare string in place of a list is iterated, so each of its characters is a slot.
    const letters = slots && stringOf(slots);
    return {
      className,
      slots: letters !== undefined ? [...letters] : slots ? this.list(slots).flatMap((slot) => this.slot(slot)) : [],
      toolFormat: toolFormat ? this.text(toolFormat) : "",
    };
  }

  private slot(value: PythonValue): Slot[] {
    if (value.kind === "set") {
      const names = value.items.map((item) => this.text(item));
      // The trainer passes over a set that names neither.
      const special = (["bos_token", "eos_token"] as const).find((name) => names.includes(name));
      return special ? [{ special }] : [];
    }
    if (value.kind !== "dict") return [this.text(value)];
    const entry = value.entries.find(([key]) => stringOf(key) === "token") ?? this.refuse(value, "a token");
    return [{ token: this.text(entry[1]) }];
  }

  media(value: PythonValue): { media: Medium[]; plugin?: string } {
    if (value.kind !== "call" || calleeOf(value) !== "get_mm_plugin") return this.refuse(value, "get_mm_plugin");
    const media = MEDIA.filter((medium, index) =>
      stringOf(value.keywords.get(`${medium}_token`) ?? value.args[index + 1]),
    );
    return { media, plugin: stringOf(value.keywords.get("name") ?? value.args[0]) };
  }
}
