// What axolotl does with a supervised row that is too long, too short, or has nothing to train.
import { formatCount } from "../../../contracts/wording";
import type { Encoded, RowNote, TokenRange, TrainerOutcome } from "../../encode/encoder";
import type { DataRecord } from "../../records/record";
import { crash, dropped } from "../failure";
import type { Settings } from "./settings";

export const lengthOf = (ranges: TokenRange[]): number => ranges.reduce((sum, { start, end }) => sum + end - start, 0);

export function firstTokens(ranges: TokenRange[], count: number): TokenRange[] {
  let room = count;
  return ranges.flatMap(({ start, end }) => {
    const taken = Math.min(end - start, room);
    room -= taken;
    return taken > 0 ? [{ start, end: start + taken }] : [];
  });
}

/** The sequence's `kept` is what is left of it so far. */
export function fitted(sequence: Encoded, settings: Settings, record?: DataRecord): TrainerOutcome {
  const { kept: whole = [], mask } = sequence;
  const length = lengthOf(whole);
  const outcome = (why?: RowNote): TrainerOutcome => ({ sides: [sequence], dropped: why, record });
  if (length < settings.minLength) return outcome(tooShort(settings));
  if (length > settings.sequenceLength) sequence.kept = firstTokens(whole, settings.sequenceLength);
  if (length > settings.sequenceLength && settings.onLongRow !== "truncate") return outcome(tooLong(settings));
  if (settings.packs && !sequence.kept?.some(({ start, end }) => mask?.subarray(start, end).includes(1)))
    return outcome(dropped("With sample_packing, axolotl drops a row that has no trained token."));
  return outcome();
}

export function tooShort({ minLength }: Settings): RowNote {
  return dropped(`axolotl drops a row of fewer than ${formatCount(minLength, "token")}.`);
}

export function tooLong({ sequenceLength, onLongRow }: Settings): RowNote {
  const limit = `longer than sequence_len, ${formatCount(sequenceLength, "token")}`;
  if (onLongRow === "raise") crash(`It is ${limit}.`, "Raise sequence_len, or set excess_length_strategy to drop.");
  const fix = `Raise sequence_len${onLongRow === "drop" ? ", or set excess_length_strategy to truncate" : ""}.`;
  return dropped(`axolotl drops a row that is ${limit}.`, fix);
}
