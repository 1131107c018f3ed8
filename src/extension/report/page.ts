import { createHash } from "node:crypto";
import type { ReportPage } from "../../contracts/report-view";

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** The report as one file that loads nothing else. The view's own script draws it, so the slider still works. */
export function selfContainedPage(page: ReportPage, view: { script: string; styles: string }): string {
  const title = page.entries
    .map(({ label }) => label.replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`))
    .join(", ");
  // Inside a script element only "<" can end the element or open a comment.
  const data = JSON.stringify(page).replaceAll("<", "\\u003c");
  const script = view.script.replaceAll("<!--", "\\x3c!--");
  // The second style hash is for the empty element that the toolkit probes the browser with.
  return `<!DOCTYPE html>
<html lang="en" class="exported">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(view.styles)} ${hashOf("")}; font-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Token statistics of ${title}</title>
<style>${view.styles}</style>
</head>
<body>
<noscript>This report needs JavaScript to draw itself.</noscript>
<script type="application/json" id="report-data">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
