import type { Printers } from "./printer";

export const checkPrinters: Printers = {};
