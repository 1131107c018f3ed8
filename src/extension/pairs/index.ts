import type { PairsBuild } from "../../contracts/pairs-view";
import { type DatasetTarget, presetOf } from "../datasets/ref";
import type { Services } from "../services";
import { restorePanels } from "../webview";

export function register(services: Services): void {
  services.command("tokenloom.buildPairs", async (target: DatasetTarget, second?: unknown) =>
    (await import("./commands")).buildPairs(services, target, presetOf(second)),
  );
  services.command("tokenloom.reviewPairs", async (target: DatasetTarget) =>
    (await import("./commands")).reviewPairs(services, target),
  );
  restorePanels(services, "tokenloom.pairs", async (panel, build: PairsBuild) =>
    build.report.format_version === 1
      ? (await import("./panel")).restorePanel(services, panel, build)
      : panel.dispose(),
  );
}
