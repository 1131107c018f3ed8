import type { Job } from "../../contracts/job";
import { bundlePrinters } from "./bundle";
import { checkPrinters } from "./check";
import { datasetsPrinters } from "./datasets";
import { encodePrinters } from "./encode";
import { pairsPrinters } from "./pairs";
import { partPrinter } from "./part";
import { preparePrinters } from "./prepare";
import type { Printer } from "./printer";
import { renderPrinters } from "./render";
import { statsPrinters } from "./stats";

const printers: Record<string, unknown> = {
  ...statsPrinters,
  ...encodePrinters,
  ...renderPrinters,
  ...checkPrinters,
  ...datasetsPrinters,
  ...preparePrinters,
  ...pairsPrinters,
  ...bundlePrinters,
  part: partPrinter,
};

export function printerOf(job: Job): Printer<unknown, unknown> {
  return printers[job.name] ?? {};
}
