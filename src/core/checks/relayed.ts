import type { MediaFault } from "../encode/encoder";
import type { EncodedExample, Hook } from "./rule";

/** The encoder finds what is wrong with a row's media, and each code has a rule that reports it. */
export function reportMediaFaults(code: MediaFault["code"]): Hook<EncodedExample> {
  return ({ encoded }, report) => {
    for (const fault of encoded.mediaFaults ?? []) {
      const { message, cause = message, severity, place, fix, action } = fault;
      if (fault.code === code) report({ what: message, cause, severity, place, fix, action });
    }
  };
}
