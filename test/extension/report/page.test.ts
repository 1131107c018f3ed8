import { expect, test } from "vitest";
import { selfContainedPage } from "../../../src/extension/report/page";

test("markup in a file's name or a row's id stays text in an exported page", () => {
  const markup = "</script></title><!--<img src=x>&amp;";
  const page = { entries: [{ label: markup, report: { longest_rows: [{ id: markup }] } }] };
  const html = selfContainedPage(page, { script: "draw()", styles: "" });
  expect(html).not.toMatch(/<img|<!--/);
  expect(JSON.parse(/id="report-data">(.*?)<\/script>/.exec(html)[1])).toEqual(page);
});
