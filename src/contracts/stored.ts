// What the editor keeps between windows: the workspace's state, the global state and each webview's state.

export interface Stored<Value> {
  format_version: number;
  value: Value;
}

/** Raise it when a stored value changes its shape, and convert the older ones in `fromStore`. */
const FORMAT_VERSION = 1;

export const toStore = <Value>(value: Value): Stored<Value> => ({ format_version: FORMAT_VERSION, value });

/** A value of another format, such as a newer release's, is not there. */
export const fromStore = <Value>(stored: Stored<Value> | undefined): Value | undefined =>
  stored?.format_version === FORMAT_VERSION ? stored.value : undefined;
