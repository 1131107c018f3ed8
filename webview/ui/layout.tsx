import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./controls";

interface PageProps {
  title: string;
  /** Short facts under the title, set apart by dots. */
  facts?: ComponentChildren[];
  actions?: ComponentChildren;
  /** Fills the panel and leaves scrolling to a child, in place of a centred column that scrolls as a whole. */
  fill?: boolean;
  children: ComponentChildren;
}

export function Page({ title, facts = [], actions, fill, children }: PageProps): VNode {
  return (
    <main class={fill ? "page fill" : "page"}>
      <header class="page-header">
        <div class="page-title">
          <h1>{title}</h1>
          <FactList facts={facts} />
        </div>
        {actions && <Toolbar>{actions}</Toolbar>}
      </header>
      {children}
    </main>
  );
}

/** Short facts in a line. Empty ones are left out. */
export function FactList({ facts }: { facts: ComponentChildren[] }): VNode {
  return <ul class="facts">{facts.map((fact, index) => fact && <li key={index}>{fact}</li>)}</ul>;
}

export function NamedValues(props: { values: readonly (readonly [string, string])[]; class?: string }): VNode {
  return (
    <dl class={props.class}>
      {props.values.map(([name, value]) => (
        <div key={name}>
          <dt class="muted">{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Toolbar({ children }: { children: ComponentChildren }): VNode {
  return <div class="toolbar">{children}</div>;
}

interface SectionProps {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, note, actions, children }: SectionProps): VNode {
  return (
    <section class="section">
      <div class="section-header">
        <h2>{title}</h2>
        {actions && <Toolbar>{actions}</Toolbar>}
      </div>
      {note && <p class="muted">{note}</p>}
      {children}
    </section>
  );
}

export function Tiles({ children }: { children: ComponentChildren }): VNode {
  return <dl class="tiles">{children}</dl>;
}

export function Tile(props: { label: string; value: ComponentChildren; note?: ComponentChildren }): VNode {
  return (
    <div class="tile">
      <dt>{props.label}</dt>
      <dd class="tile-value">{props.value}</dd>
      {props.note && <dd class="muted">{props.note}</dd>}
    </div>
  );
}

const severityLabels = { error: "Error", warning: "Warning", info: "Note", pass: "Good" };

export function Notice(props: { severity: keyof typeof severityLabels; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${props.severity}`}>
      <Icon name={props.severity} label={severityLabels[props.severity]} />
      <div>{props.children}</div>
    </div>
  );
}

export function Badge({ children, title }: { children: ComponentChildren; title?: string }): VNode {
  return (
    <span class="badge" title={title}>
      {children}
    </span>
  );
}

/** A view with nothing to show says what to do next. */
export function Empty(props: { icon: string; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty" role="status">
      <Icon name={props.icon} spin={props.icon === "loading"} />
      <p class="empty-title">{props.title}</p>
      {props.children}
    </div>
  );
}

export function Loading({ title }: { title: string }): VNode {
  return <Empty icon="loading" title={title} />;
}
