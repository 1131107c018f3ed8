import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { TextField } from "../ui";

interface NumberProps {
  label: string;
  value: number;
  onChange(value: number): void;
}

/** From 0 to 100. `text` is the value for screen readers. */
export function Slider({ label, value, text, onChange }: NumberProps & { text?: string }): VNode {
  return (
    <input
      class="slider"
      type="range"
      aria-label={label}
      aria-valuetext={text}
      min={0}
      max={100}
      value={Math.round(value)}
      style={{ "--filled": `${Math.min(value, 100)}%` }}
      onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
    />
  );
}

/** A text that `read` does not take is replaced by the value that still holds. */
export function NumberField(props: NumberProps & { size?: number; read(text: string): number | undefined }): VNode {
  const { label, value, size = 4, read, onChange } = props;
  const [draft, setDraft] = useState<string>();
  useEffect(() => setDraft(undefined), [value]);
  const commit = (text: string): void => {
    const typed = read(text);
    setDraft(undefined);
    if (typed !== undefined && Number.isFinite(typed)) onChange(typed);
  };
  return <TextField label={label} size={size} value={draft ?? String(value)} onInput={setDraft} onCommit={commit} />;
}
