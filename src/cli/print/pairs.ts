import type { Printers } from "./printer";

export const pairsPrinters: Printers = {};
