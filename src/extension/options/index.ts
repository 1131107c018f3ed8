import type { Action, Position } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { type DatasetTarget, refOf } from "../datasets/ref";
import { openPosition } from "../open-position";
import type { Services } from "../services";
import type { Attempt } from "../ways-on";

export function register(services: Services): void {
  const { command } = services;
  command("tokenloom.runJob", async (target: DatasetTarget) =>
    (await import("./run-job")).runAnyJob(services, { dataset: refOf(target) }),
  );
  command("tokenloom.takeAction", async (action: Action, attempt: Attempt = {}) =>
    (await import("./take-action")).takeAction(services, action, attempt),
  );
  command("tokenloom.tryAgain", ({ list, retry }: Attempt) => (list ? list.open() : retry?.()));
  command("tokenloom.openPosition", (at: Position, dataset?: DatasetRef) => openPosition(at, dataset));
}
