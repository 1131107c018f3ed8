// A LoRA adapter against the base that it is served on.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatCount } from "../../contracts/wording";
import { type Findings, quote } from "../../serving/findings";
import { EMBEDDING } from "./check-embeddings";
import type { Exported } from "./exported";
import { PROBES } from "./probes";
import { safetensorsShapes } from "./safetensors";

type OpenAdapter = NonNullable<Exported["adapter"]>;

async function savesEmbeddings({ file, settings }: OpenAdapter, findings: Findings): Promise<boolean> {
  const weights = join(dirname(file), "adapter_model.safetensors");
  const shapes = existsSync(weights) ? await findings.attempt(() => safetensorsShapes(weights)) : undefined;
  if (shapes) return [...shapes.keys()].some((name) => EMBEDDING.test(name));
  const modules = [settings.modules_to_save, settings.target_modules].flat();
  return Boolean(settings.trainable_token_indices) || modules.some((name) => EMBEDDING.test(`${name}.`));
}

export async function checkAdapter(adapter: OpenAdapter, findings: Findings): Promise<void> {
  const { own, baseFiles: base, baseFailure } = adapter;
  const here = findings.at({ file: adapter.file });
  const hasEmbeddings = await savesEmbeddings(adapter, findings);
  if (!base) {
    const cause = baseFailure
      ? `Its base, ${adapter.base}, cannot be loaded: ${baseFailure.message}`
      : "It names no base.";
    const fix = "Set base_model_name_or_path to the base model's folder or Hub id.";
    here.warn(
      "model-not-read",
      `The adapter's tokens, template and stop tokens were not compared with its base. ${cause}`,
      fix,
    );
    return;
  }
  const { addedTokens, config } = own.encoder.tokenizer;
  const added = addedTokens.filter(
    ({ id, content }) => base.encoder.tokenizer.idToToken(id)?.replaceAll(" ", "▁") !== content.replaceAll(" ", "▁"),
  );
  // The model never reads or writes padding.
  const used = added.filter(
    ({ content }) => content !== config.specialTokens.pad_token || content === config.specialTokens.eos_token,
  );
  if (used.length > 0) {
    const tokens = `${formatCount(used.length, "token")} that its base lacks (${used
      .slice(0, 3)
      .map(({ content }) => quote(content))
      .join(", ")}${used.length > 3 ? ", …" : ""})`;
    if (!hasEmbeddings) {
      const fix = 'Train with modules_to_save=["embed_tokens", "lm_head"], or with trainable_token_indices.';
      here.error(
        "adapter-lacks-embeddings",
        `The adapter's tokenizer has ${tokens}, but the adapter saved no embeddings, so nothing was learnt for them.`,
        fix,
      );
    } else {
      const message = `The adapter's tokenizer has ${tokens}. vLLM and Ollama serve an adapter with its base's tokenizer.`;
      here[base.gguf ? "error" : "warn"](
        "ids-differ",
        message,
        "Merge the adapter into the base, and serve that with the adapter's tokenizer.",
      );
    }
  }
  const differing = PROBES.filter(({ conversation }) => {
    const [trained, served] = [own, base].map(({ encoder }) =>
      encoder.render(conversation, { generationPrompt: true }),
    );
    return "text" in trained && !("text" in served && served.text === trained.text);
  });
  if (differing.length > 0 && !base.gguf) {
    const what = base.encoder.hasTemplate
      ? `makes another prompt than its base's on the probe "${differing[0].name}"`
      : "is not in its base";
    const fix = "Start vLLM with the adapter's folder as its tokenizer, or merge the adapter.";
    here.warn(
      "template-differs",
      `The adapter's chat template ${what}. vLLM and Ollama serve an adapter with its base's template.`,
      fix,
    );
  }
}
