import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isPacked } from "../../src/contracts/file-names";
import type { RowDetail, ShownText, Turn } from "../../src/contracts/rows-view";
import { TokenPreview } from "../preview/sequences";
import { formatCount, formatNumber, IconButton, Link, Loading, Notice, Toolbar, useReply } from "../ui";
import { type Browser, host } from "./browser";
import { Marked } from "./marked";

const MODES = [
  { mode: "turns", icon: "comment-discussion", label: "Turns" },
  { mode: "tokens", icon: "symbol-key", label: "As the Model Sees It" },
  { mode: "raw", icon: "json", label: "Raw JSON" },
] as const;
type Mode = (typeof MODES)[number]["mode"];
/** A text editor opens files up to about this size at once. */
const OPENS_AS_TEXT_IN_BYTES = 50e6;

function Text({ shown, isCode, search }: { shown: ShownText; isCode?: boolean; search: string }): VNode {
  return (
    <>
      <div class={isCode ? "text mono" : "text"} dir={isCode ? "ltr" : "auto"}>
        <Marked text={shown.text} search={search} />
      </div>
      {shown.numHidden > 0 && (
        <p class="muted">{formatCount(shown.numHidden, "more character")}. Copy the row to get all of it.</p>
      )}
    </>
  );
}

function TurnCard({ turn, search }: { turn: Turn; search: string }): VNode {
  const { role, length, parts, isFolded } = turn;
  return (
    <details class="turn" data-role={role} open={!isFolded}>
      <summary>
        <span class="role">{role}</span>
        {length !== undefined && (
          <span class="muted numeric turn-length" title="The tokens of its content alone">
            {formatCount(length, "token")}
          </span>
        )}
      </summary>
      {parts.map((part, index) => (
        <div key={index} class="part">
          {part.label && <div class="muted part-label">{part.label}</div>}
          <Text shown={part} isCode={part.isCode} search={search} />
        </div>
      ))}
    </details>
  );
}

export function Detail({ detail, browser, search }: { detail: RowDetail; browser: Browser; search: string }): VNode {
  const { at, problem, lengths, sections, raw } = detail;
  const [chosen, setMode] = useState<Mode>("turns");
  const modes = MODES.filter(({ mode }) => mode !== "tokens" || browser.status?.shape);
  const mode = modes.some(({ mode }) => mode === chosen) ? chosen : "turns";
  const showsTokens = mode === "tokens" && !problem;
  const reply = useReply(showsTokens ? at.row : undefined, (row) => host.request("preview", row));
  const preview = reply?.key === at.row ? reply : undefined;
  const body = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
    body.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }, [at.row, mode, search]);

  const { numFiles = 1, sizeInBytes = Infinity, isLocal } = browser.status ?? {};
  const opensAsText = isLocal && sizeInBytes < OPENS_AS_TEXT_IN_BYTES && !isPacked(at.file);
  const [sequence, trained] = [lengths.sequence?.[0], lengths.trained?.[0]];
  const facts = [
    numFiles > 1 && at.file.replace(/.*[\\/]/, ""),
    at.line !== undefined && (
      <Link key="line" onClick={opensAsText ? () => host.send("openLine", at) : undefined}>
        line {formatNumber(at.line)}
      </Link>
    ),
    sequence !== undefined && formatCount(sequence, "token"),
    trained !== undefined && `${formatNumber(trained)} trained`,
  ];
  return (
    <div class="detail">
      <div class="section-header">
        <div class="detail-title">
          <h2>Row {formatNumber(at.row)}</h2>
          <ul class="facts">{facts.map((fact, index) => fact && <li key={index}>{fact}</li>)}</ul>
        </div>
        <Toolbar>
          {modes.map(({ mode: value, icon, label }) => (
            <IconButton key={value} icon={icon} label={label} pressed={mode === value} onClick={() => setMode(value)} />
          ))}
          <IconButton icon="copy" label="Copy as JSON" onClick={() => host.send("copy", at.row)} />
        </Toolbar>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keys */}
      <section ref={body} key={at.row} class="detail-body" aria-label="The row" tabIndex={0}>
        {problem && (
          <Notice severity="error">
            {problem.at.path && <code>{problem.at.path}: </code>}
            {problem.message} {problem.fix}
          </Notice>
        )}
        {showsTokens ? (
          preview?.value ? (
            <TokenPreview preview={preview.value} />
          ) : preview?.failure ? (
            <Notice severity="error">{preview.failure}</Notice>
          ) : (
            <Loading title="Applying the template" />
          )
        ) : mode === "raw" || sections.length === 0 ? (
          <Text shown={raw} isCode search={search} />
        ) : (
          sections.flatMap(({ title, turns }, section) => [
            title && <h3 key={section}>{title}</h3>,
            ...turns.map((turn, index) => <TurnCard key={`${section} ${index}`} turn={turn} search={search} />),
          ])
        )}
      </section>
    </div>
  );
}
