import type { CheckCode } from "../../contracts/check-codes";
import type { DatasetTarget } from "../datasets/ref";
import type { Services } from "../services";
import type { Checker } from "./checker";

export function register(services: Services): void {
  let loading: Promise<Checker> | undefined;
  const checker = (): Promise<Checker> => {
    loading ??= import("./checker").then(({ Checker }) => new Checker(services));
    return loading;
  };
  services.command("tokenloom.checkDataset", async (target: DatasetTarget) => (await checker()).check(target));
  services.command("tokenloom.checkOverlap", async (target: DatasetTarget) => (await checker()).checkOverlap(target));
  services.command("tokenloom.clearProblems", async () => (await checker()).clear());
  services.command("tokenloom.ignoreCode", async (code: string) => (await checker()).ignore(code));
  services.command("tokenloom.cleanDataset", async (target: DatasetTarget, code?: unknown) => {
    // The Explorer passes its selection as the second argument; a quick fix passes a code.
    const wanted = typeof code === "string" ? (code as CheckCode) : undefined;
    const ref = await services.datasets.resolve(target);
    await (await import("./clean")).clean(services, ref, (await checker()).lastCheck(ref), wanted);
  });
}
