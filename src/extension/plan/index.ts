import { type DatasetTarget, presetOf } from "../datasets/ref";
import type { Services } from "../services";

export function register(services: Services): void {
  services.command("tokenloom.planRun", async (target: DatasetTarget, second?: unknown) =>
    (await import("./panel")).planRun(services, await services.datasets.resolveTraining(target), presetOf(second)),
  );
}
