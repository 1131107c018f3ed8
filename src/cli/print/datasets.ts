import type { Printers } from "./printer";

export const datasetsPrinters: Printers = {};
