// What `check`, `clean` and `mix` set up alike before they check rows.
import type { ScanOptions } from "../contracts/check";
import type { CheckCode } from "../contracts/check-codes";
import type { CheckSettings } from "../core/checks/row-checker";
import type { EncoderSpec } from "../core/encode/create";
import type { SpoolOptions } from "../io/spool";
import type { JobContext } from "../worker/context";

export function checkSettings(
  codes: CheckCode[],
  model: EncoderSpec | undefined,
  options: Pick<ScanOptions, "maxLength" | "overflow" | "trainOn" | "template">,
): CheckSettings {
  const plan = model?.trainer?.plan;
  const tokenizerName = model?.tokenizer.info.name ?? "";
  return {
    codes,
    maxLength: plan ? plan.maxLength : (options.maxLength ?? model?.tokenizer.config.modelMaxLength),
    overflow: plan?.overflow ?? options.overflow,
    trainsAll: options.trainOn === "all",
    tokenizerName,
    templateName: options.template ?? tokenizerName,
    templateSource: model?.templates.map(({ source }) => source).join("") ?? "",
  };
}

export async function spoolOptions(context: JobContext): Promise<SpoolOptions> {
  return { folder: await context.scratchFolder() };
}
