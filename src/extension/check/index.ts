import type { CheckCode } from "../../contracts/check-codes";
import { type DatasetTarget, presetOf } from "../datasets/ref";
import type { Services } from "../services";
import type { Checker } from "./checker";
import type { CleanInput } from "./clean";

export function register(services: Services): void {
  let loading: Promise<Checker> | undefined;
  const checker = (): Promise<Checker> => {
    loading ??= import("./checker").then(({ Checker }) => new Checker(services));
    return loading;
  };
  services.command("tokenloom.checkDataset", async (target: DatasetTarget, second?: unknown) =>
    (await checker()).check(target, presetOf(second)),
  );
  services.command("tokenloom.checkOverlap", async (target: DatasetTarget) => (await checker()).checkOverlap(target));
  services.command("tokenloom.clearProblems", async () => (await checker()).clear());
  services.command("tokenloom.ignoreCode", async (code: string) => (await checker()).ignore(code));
  services.command("tokenloom.cleanDataset", async (target: DatasetTarget, second?: unknown) => {
    const ref = await services.datasets.resolve(target);
    const preset = typeof second === "string" ? { drop: [second as CheckCode] } : presetOf<CleanInput>(second);
    await (await import("./clean")).clean(services, await checker(), ref, preset);
  });
}
