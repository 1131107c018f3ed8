import type { Printers } from "./printer";

export const encodePrinters: Printers = {};
