// Hooks for rules that only report what the encoder or a trainer's profile has found.
import type { Problem } from "../../contracts/problem";
import type { MediaFault } from "../encode/encoder";
import type { EncodedExample, Hook } from "./rule";

export function reportMediaFaults(code: MediaFault["code"]): Hook<EncodedExample> {
  return ({ encoded }, report) => {
    for (const fault of encoded.mediaFaults ?? []) {
      const { message, cause = message, severity, place, fix, action } = fault;
      if (fault.code === code) report({ what: message, cause, severity, place, fix, action });
    }
  };
}

export function reportWarning(code: Problem["code"]): Hook<{ warnings: Problem[] }> {
  return ({ warnings }, report) => {
    const warning = warnings.find((candidate) => candidate.code === code);
    if (warning) report({ what: warning.message, cause: warning.message, fix: warning.fix });
  };
}
