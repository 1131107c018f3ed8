// A small package with the form of LLaMA-Factory's source, and words of our own.
import { scratchFile, scratchFolder } from "../../../support/files";

export const TEMPLATES = String.raw`
def register_template(name, thought_words=None, tool_call_words=None, **rest):
    TEMPLATES[name] = Template(
        thought_words=thought_words or ("[mull]", "[/mull]"),
        tool_call_words=tool_call_words or ("[use]", "[/use]"),
    )

ASK = StringFormatter(slots=["Q: {{content}}\nA: "])

register_template(name="empty")
register_template(
    name="letters",
    format_prefix=EmptyFormatter(slots=[{"bos_token"}]),
    format_system=StringFormatter(slots=["S: {{content}}\n"]),
    format_user=ASK,
    format_observation=StringFormatter(slots=["R: {{content}}\nA: "]),
    format_function=FunctionFormatter(slots=["{{content}}", {"eos_token"}], tool_format="listed"),
    format_tools=ToolFormatter(tool_format="listed"),
)
register_template(name="mulling", format_user=ASK, template_class=ReasoningTemplate)
register_template(name="thrifty", format_user=ASK, efficient_eos=True)
register_template(name="closing", format_user=ASK, stop_words=["<over>"], replace_eos=True)
register_template(name="seeing", format_user=ASK, mm_plugin=get_mm_plugin("eye", image_token="<eye>"))
register_template(name="computed", format_user=StringFormatter(slots=make_slots()))
register_template(name="subclassed", template_class=OwnTemplate)
`;

const TOOLS = String.raw`
QWEN_TOOL_PROMPT = "You can use:{tool_text}"

class QwenToolUtils(ToolUtils):
    def tool_formatter(tools):
        return QWEN_TOOL_PROMPT.format(tool_text="".join("\n- " + show(tool) for tool in tools))

    def function_formatter(functions):
        return " & ".join([f"use({call})" for call in functions])

TOOLS = {"listed": QwenToolUtils(), "novel": NovelToolUtils()}
`;

const CONVERTER = `
class OpenAIDatasetConverter:
    def __call__(self, example):
        _content = " + ".join(results)
        short_system_prompt = "mode: quick"
        is_set = "mode: slow" in system or "mode: quick" in system
`;

/** A site-packages. */
export function standIn(templates = TEMPLATES): string {
  const folder = scratchFolder();
  const files = {
    "__init__.py": "",
    "data/template.py": templates,
    "data/tool_utils.py": TOOLS,
    "data/converter.py": CONVERTER,
  };
  for (const [name, text] of Object.entries(files)) scratchFile(`llamafactory/${name}`, text, folder);
  scratchFile("llamafactory-0.9.5.dist-info/METADATA", "", folder);
  return folder;
}
