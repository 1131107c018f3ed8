import { type DatasetRef, datasetSettings } from "../../contracts/project";
import { statsJob } from "../../contracts/stats";
import { labelOf } from "../datasets/ref";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";

/** The model and the length are settings, which the page changes for all views, and Export… writes the report. */
export function changeOptions(services: Services, ref: DatasetRef, compute: () => Promise<void>): Promise<void> {
  return runWithOptions(services, {
    job: statsJob,
    title: `Statistics of ${labelOf(ref)}`,
    start: "Compute",
    dataset: ref,
    subject: "report",
    first: ["where", "groupBy"],
    hidden: [...datasetSettings.keyof().options, "out"],
    run: compute,
  });
}
