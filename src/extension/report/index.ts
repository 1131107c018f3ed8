import { CancelledError } from "../../contracts/errors";
import type { DatasetRef } from "../../contracts/project";
import type { ReportState } from "../../contracts/report-view";
import { datasetItem } from "../datasets/pick-dataset";
import { type DatasetTarget, keyOf, refOf, selectedRefs } from "../datasets/ref";
import { orCancel } from "../failures";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { restorePanels } from "../webview";
import { REPORT_VIEW_TYPE, ReportPanel } from "./panel";
import type { ReportStore } from "./store";

export function register(services: Services, store: ReportStore): void {
  const { command, datasets } = services;
  const show = (refs: DatasetRef[], always: boolean): Promise<void> =>
    ReportPanel.of(services, store, refs).open(always);

  command("tokenloom.computeStatistics", async (target: DatasetTarget, selection?: unknown) => {
    const selected = selectedRefs(selection);
    await (selected.length > 1 ? show(selected, false) : show([await datasets.resolveTraining(target)], true));
  });
  command("tokenloom.showReport", async (target: DatasetTarget) =>
    ReportPanel.of(services, store, [await datasets.resolveTraining(target)]).showStored(),
  );
  const showSeveral = (title: string) => async (target: DatasetTarget, selection?: unknown) => {
    const selected = selectedRefs(selection);
    await show(selected.length > 1 ? selected : await pickSeveral(await datasets.all(), refOf(target), title), false);
  };
  command("tokenloom.compareDatasets", showSeveral("Compare Datasets"));
  command("tokenloom.mixDatasets", showSeveral("Mix Datasets"));
  restorePanels(services, REPORT_VIEW_TYPE, (panel, state: ReportState) =>
    ReportPanel.of(services, store, state.datasets).adopt(panel),
  );
}

async function pickSeveral(known: DatasetRef[], first: DatasetRef | undefined, title: string): Promise<DatasetRef[]> {
  const others = known.filter((ref) => !first || keyOf(ref) !== keyOf(first)).map(datasetItem);
  const items = first ? [{ ...datasetItem(first), picked: true }, ...others] : others;
  const options = { title, placeHolder: "Choose two or more", canPickMany: true } as const;
  const picked = items.length < 2 ? [] : orCancel(await showPick(items, options));
  if (picked.length > 1) return picked.map(({ ref }) => ref);
  const steps = [
    { title: "Add Dataset…", command: "tokenloom.addDataset" },
    ...(items.length > 1 ? [{ title: "Choose Again…", command: "tokenloom.compareDatasets" }] : []),
  ];
  offerNext("A comparison needs two datasets or more.", steps, "warning");
  throw new CancelledError();
}
