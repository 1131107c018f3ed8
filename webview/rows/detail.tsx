import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isPacked } from "../../src/contracts/file-names";
import type { RowDetail, ShownText, Turn } from "../../src/contracts/rows-view";
import { describeSides } from "../../src/contracts/side-lengths";
import { ImageCard } from "../preview/image";
import { TokenPreview } from "../preview/sequences";
import {
  FactList,
  fileName,
  formatCount,
  formatNumber,
  IconButton,
  Link,
  Loading,
  ProblemNotice,
  Tabs,
  Toolbar,
  useReply,
} from "../ui";
import { type Browser, host } from "./browser";
import { Marked } from "./marked";

const MODES = [
  { value: "turns", label: "Turns" },
  { value: "tokens", label: "As the Model Sees It" },
  { value: "raw", label: "Raw JSON" },
] as const;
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
        {length !== undefined && (length > 0 || parts.length === 0) && (
          <span class="muted numeric turn-length" title="The tokens of its content alone">
            {formatCount(length, "token")}
          </span>
        )}
      </summary>
      {parts.map((part, index) => (
        <div key={index} class="part">
          {part.label && (
            <div class="muted part-label">
              {part.label}
              {part.length !== undefined && (
                <span class="numeric turn-length" title="The tokens of this text alone, as it is shown">
                  {formatCount(part.length, "token")}
                </span>
              )}
            </div>
          )}
          {part.image ? <ImageCard image={part.image} /> : <Text shown={part} isCode={part.isCode} search={search} />}
        </div>
      ))}
    </details>
  );
}

export function Detail({ detail, browser, search }: { detail: RowDetail; browser: Browser; search: string }): VNode {
  const { at, problem, lengths, sides, sections, raw } = detail;
  const modes = MODES.filter(({ value }) => value !== "tokens" || browser.status?.shape);
  const mode = modes.some(({ value }) => value === browser.mode) ? browser.mode : "turns";
  const showsTokens = mode === "tokens" && (problem?.severity !== "error" || sides !== undefined);
  const reply = useReply(showsTokens ? detail : undefined, (shown) => host.request("preview", shown.at.row));
  const preview = reply?.key.at.row === at.row ? reply : undefined;
  const body = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
    body.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }, [at.row, mode, search]);

  const { numFiles = 1, sizeInBytes = Infinity, isLocal } = browser.status ?? {};
  const opensAsText = isLocal && sizeInBytes < OPENS_AS_TEXT_IN_BYTES && !isPacked(at.file);
  const contents = lengths.sequence?.[0];
  const facts = [
    numFiles > 1 && fileName(at.file),
    at.line !== undefined && (
      <Link key="line" onClick={opensAsText ? () => host.send("openLine", at) : undefined}>
        line {formatNumber(at.line)}
      </Link>
    ),
    ...(sides
      ? showsTokens
        ? []
        : describeSides(sides)
      : [contents !== undefined && `${formatCount(contents, "token")} of content`]),
  ];
  return (
    <div class="detail">
      <div class="section-header">
        <div class="detail-title">
          <h2>Row {formatNumber(at.row)}</h2>
          <FactList facts={facts} />
        </div>
        <Toolbar>
          <Tabs label="How the row is shown" value={mode} options={modes} onChange={browser.setMode} />
          <IconButton icon="copy" label="Copy as JSON" onClick={() => host.send("copy", at.row)} />
        </Toolbar>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keys */}
      <section ref={body} key={at.row} class="detail-body" aria-label="The row" tabIndex={0}>
        {problem && !showsTokens && <ProblemNotice problem={problem} />}
        {showsTokens ? (
          preview?.value ? (
            <TokenPreview preview={preview.value} />
          ) : preview?.failure ? (
            <ProblemNotice problem={preview.failure} />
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
