import type { Printers } from "./printer";

export const preparePrinters: Printers = {};
