import type { Printers } from "./printer";

export const renderPrinters: Printers = {};
