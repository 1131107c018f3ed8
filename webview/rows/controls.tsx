import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { MEASURES, type Measure } from "../../src/contracts/measures";
import type { RowQuery } from "../../src/contracts/rows-view";
import { readCount } from "../../src/contracts/typed-numbers";
import { Field, formatCount, formatNumber, Icon, Link, Select, TextField, Toolbar } from "../ui";
import type { Browser } from "./browser";

const ORDERS: { value: RowQuery["order"]; label: string }[] = [
  { value: "file", label: "File order" },
  { value: "longest", label: "Longest first" },
  { value: "shortest", label: "Shortest first" },
];

/** The view renders again while the index grows, which must not undo what is being typed. */
function DraftField(props: Parameters<typeof TextField>[0]): VNode {
  const [draft, setDraft] = useState(props.value);
  useEffect(() => setDraft(props.value), [props.value]);
  return <TextField {...props} value={draft} onInput={setDraft} />;
}

function GoTo({ browser }: { browser: Browser }): VNode {
  const [text, setText] = useState("");
  const submit = ({ key, target }: KeyboardEvent): void => {
    const row = key === "Enter" ? readCount((target as HTMLInputElement).value) : undefined;
    if (row === undefined) return;
    browser.goTo(Math.max(row, 1));
    setText("");
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the field inside takes the keys, and tells only of changes
    <span class="go-to" onKeyDown={submit}>
      <TextField label="Go to row" placeholder="Go to row" size={9} value={text} onInput={setText} />
    </span>
  );
}

function Outcome({ browser }: { browser: Browser }): VNode | null {
  const { pending, list, note } = browser;
  if (pending) {
    return (
      <>
        <Icon name="loading" spin />
        {pending.text}
        {pending.share === undefined ? "…" : `: ${Math.floor(pending.share * 100)}%`}
        <Link onClick={browser.cancel}>Cancel</Link>
      </>
    );
  }
  if (note || !list?.selection) return note ? <span>{note}</span> : null;
  return (
    <>
      {formatCount(list.selection.numRows, "matching row")}
      <Link onClick={browser.showAll}>Show all</Link>
    </>
  );
}

export function Controls({ browser, canMeasure }: { browser: Browser; canMeasure: boolean }): VNode {
  const { query, apply } = browser;
  const search = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    const focusSearch = (event: KeyboardEvent): void => {
      if (event.key === "f" && (event.ctrlKey || event.metaKey) && !event.altKey)
        (search.current?.firstElementChild as HTMLElement)?.focus();
    };
    window.addEventListener("keydown", focusSearch);
    return () => window.removeEventListener("keydown", focusSearch);
  }, []);
  const measures = (Object.keys(MEASURES) as Measure[]).filter(
    (measure) => browser.measures.has(measure) || measure === query.measure,
  );
  const bound = (name: "min" | "max", label: string): VNode => {
    const value = query[name];
    return (
      <DraftField
        label={label}
        placeholder={name}
        size={5}
        value={value === undefined ? "" : formatNumber(value)}
        onCommit={(text) =>
          text.trim() === "" || readCount(text) !== undefined
            ? apply({ [name]: readCount(text) })
            : browser.refuse(`"${text}" is no length. Type one such as 2048 or 2k.`)
        }
      />
    );
  };
  return (
    <Toolbar>
      <span class="search" ref={search}>
        <DraftField
          label="Search the rows"
          placeholder="Search"
          icon="search"
          value={query.search}
          onCommit={(text) => apply({ search: text })}
        />
      </span>
      <span class="search">
        <DraftField
          label="Filter the rows"
          placeholder="Filter: row.score >= 4"
          icon="filter"
          value={query.where ?? ""}
          onCommit={(text) => apply({ where: text.trim() || undefined })}
        />
      </span>
      {canMeasure && (
        <>
          <Field label="Length of">
            <Select
              label="Length of"
              value={query.measure}
              options={measures.map((value) => ({ value, label: MEASURES[value] }))}
              onChange={(measure) => apply({ measure })}
            />
          </Field>
          <span class="field">
            {bound("min", "Shortest length")}
            <span class="muted" aria-hidden="true">
              to
            </span>
            {bound("max", "Longest length")}
          </span>
          <Select label="Order" value={query.order} options={ORDERS} onChange={(order) => apply({ order })} />
        </>
      )}
      <GoTo browser={browser} />
      <span class="field muted outcome" role="status">
        <Outcome browser={browser} />
      </span>
    </Toolbar>
  );
}
