// A package laid out as axolotl is, with templates and prompts of our own.
import { scratchFile, scratchFolder } from "../../../support/files";

const turns = (body: string, opening: string): string =>
  `{% for message in messages %}{{ message.role }}: ${body}{% endfor %}{% if add_generation_prompt %}assistant: ${opening}{% endif %}`;

const FILES = {
  "__init__.py": '__version__ = "0.19.0"\n',
  "utils/chat_templates/templates/lines.jinja": turns("{{ message.content }}{{ eos_token }}", ""),
  "utils/chat_templates/templates/endless.jinja": turns("{{ message.content }}<unk>", ""),
  "utils/chat_templates/templates/mulling.jinja": turns(
    "<think></think>{{ message.content }}{{ eos_token }}",
    "<think>",
  ),
  "utils/chat_templates/templates/chatml.jinja": `Be plain.\n${turns("{{ message.content }}{{ eos_token }}", "")}`,
  "loaders/tokenizer.py": `
def load_tokenizer(cfg):
    if cfg.default_system_message:
        text = text.replace("Be plain.", cfg.default_system_message)
`,
  "prompters.py": `
class PromptStyle(Enum):
    INSTRUCT = "instruct"
    CHAT = "chat"

class AlpacaPrompter(Prompter):
    system_prompt = "Use both."
    system_no_input_prompt = "Use it."
    system_format: str = "{system} "

    def match_prompt_style(self):
        if self.prompt_style == PromptStyle.INSTRUCT.value:
            self.turn_format = "Do {instruction} with {input}:"
            self.turn_no_input_format = "Do {instruction}:"
        elif self.prompt_style == PromptStyle.CHAT.value:
            self.turn_format = "{instruction}, {input}?"
            self.turn_no_input_format = "{instruction}?"
            self.system_format = "({system})"

class UnpromptedPrompter(AlpacaPrompter):
    system_prompt = ""
    system_no_input_prompt = ""

class GPTeacherPrompter(AlpacaPrompter):
    system_prompt = made_at_run_time()
`,
  "prompt_strategies/alpaca_instruct.py": "",
  "prompt_strategies/dpo/chatml.py": `
def default(cfg):
    def transform_fn(sample):
        if "ask" in sample:
            key = "ask"
        else:
            key = "prompt"
        if sample["system"]:
            sample["prompt"] = f"{sample['system']}! {sample[key]}:"
        else:
            sample["prompt"] = f"{sample[key]}:"
        sample["chosen"] = f" {sample['chosen'][0]['content']}"
        sample["rejected"] = f" {sample['rejected']}"
`,
};

export function standIn(): string {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(FILES)) scratchFile(`axolotl/${name}`, text, folder);
  return folder;
}
