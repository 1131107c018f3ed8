import type { Job } from "../../contracts/job";
import { bundlePrinters } from "./bundle";
import { checkPrinters } from "./check";
import { checkModelPrinters } from "./check-model";
import { datasetsPrinters } from "./datasets";
import { encodePrinters } from "./encode";
import { mixPrinters } from "./mix";
import { pairsPrinters } from "./pairs";
import { partPrinter } from "./part";
import { planPrinters } from "./plan";
import { preparePrinters } from "./prepare";
import type { Printer } from "./printer";
import { renderPrinters } from "./render";
import { statsPrinters } from "./stats";
import { verifyPrinters } from "./verify";

const printers: Record<string, unknown> = {
  ...statsPrinters,
  ...encodePrinters,
  ...renderPrinters,
  ...checkPrinters,
  ...verifyPrinters,
  ...datasetsPrinters,
  ...preparePrinters,
  ...mixPrinters,
  ...planPrinters,
  ...pairsPrinters,
  ...bundlePrinters,
  ...checkModelPrinters,
  part: partPrinter,
};

/** A job with no printer of its own shows its result as it is. */
export function printerOf(job: Job): Printer<unknown, unknown> {
  return printers[job.name] ?? (job.emitsLines ? {} : { text: (result) => JSON.stringify(result, null, 2) });
}
