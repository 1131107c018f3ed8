import type { Printers } from "./printer";

export const statsPrinters: Printers = {};
