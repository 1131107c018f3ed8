import type { Printers } from "./printer";

export const bundlePrinters: Printers = {};
