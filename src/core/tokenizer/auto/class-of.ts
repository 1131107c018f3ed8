// Which class `AutoTokenizer` builds, in transformers 5.
import { classes, genericModelIds, modelTypes, overridingModelTypes } from "./classes.generated";
import type { AutoSettings } from "./settings";
import type { TokenizerClass } from "./tokenizer-class";

export interface AutoClass extends TokenizerClass {
  name: string;
  /** `model_type` chose it, whatever `tokenizer_class` says. */
  isForced?: boolean;
}

export function classNamed(name: string | undefined): AutoClass | undefined {
  return name !== undefined && Object.hasOwn(classes, name) ? { ...classes[name], name } : undefined;
}

/** Nothing for the generic class, which takes a `tokenizer.json` as it is. */
export function autoClassOf(settings: AutoSettings, isByteLevelJson: boolean): AutoClass | undefined {
  const { declaredClass, modelType = "", modelName = "", hasOwnCode } = settings;
  if (settings.rebuildAs) return classNamed(settings.rebuildAs);
  const registered = Object.keys(modelTypes).find((name) => modelTypes[name].includes(modelType));
  if (hasOwnCode) return classNamed(declaredClass ?? registered);
  const hubId = settings.hubId?.toLowerCase();
  if (genericModelIds.some((id) => (id.endsWith("*") ? hubId?.startsWith(id.slice(0, -1)) : hubId === id)))
    return undefined;
  if (registered && (overridingModelTypes.includes(modelType) || overridingModelTypes.includes(modelName))) {
    const forced = classNamed(registered);
    return forced && { ...forced, isForced: true };
  }
  if (registered === "TokenizersBackend" || (declaredClass === "LlamaTokenizer" && isByteLevelJson)) return undefined;
  return classNamed(declaredClass ?? registered);
}
