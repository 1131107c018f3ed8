import { setOption } from "../../../contracts/errors";
import { formatNumber } from "../../../contracts/wording";
import { imagesIn, keptRanges } from "../../encode/cut";
import { defineRule } from "../rule";

export default defineRule({
  code: "image-cut",
  rank: 195,
  severity: "error",
  summary: "The cut takes some or all of an image's tokens",
  why: "The tokens no longer match the image's features, and the run stops.",
  fix: "Raise the maximum length, lower the processor's limit on pixels, or drop the row.",
  cut({ encoded, kept, maxLength }, report, { overflow }) {
    if (!kept || !encoded.images) return;
    const ranges = keptRanges(encoded, { maxLength, overflow });
    const whole = new Set(ranges.flatMap((range) => imagesIn(encoded, range)));
    const image = encoded.images.find((one) => !whole.has(one));
    if (!image) return;
    const isInside = ranges.some(({ start, end }) => start < image.end && image.start < end);
    const cause = `The cut at ${formatNumber(maxLength)} ${isInside ? "falls inside an image" : "takes all of an image's tokens"}.`;
    report({
      what: `${cause} The image has tokens ${formatNumber(image.start + 1)} to ${formatNumber(image.end)}.`,
      cause,
      place: image.place,
      action: setOption("maxLength"),
    });
  },
});
