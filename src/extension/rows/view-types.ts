/** The default editor of formats that no text editor shows. */
export const BINARY_EDITOR = "tokenloom.rows";
/** Offered beside the text editor. */
export const TEXT_EDITOR = "tokenloom.textRows";
/** For what is no single file: a folder, a glob, a URL, a dataset on the Hub. */
export const DATASET_PANEL = "tokenloom.datasetRows";
