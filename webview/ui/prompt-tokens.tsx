import type { VNode } from "preact";
import "./prompt-tokens.css";

export const visible = (text: string): string =>
  text.replaceAll(" ", "·").replaceAll("\n", "↵").replaceAll("\t", "→").replaceAll("\r", "␍");

/** One side of a comparison of prompts. What training alone has is marked −, and what the other side alone has +. */
export function PromptTokens(props: { tokens: { id: number; token: string; seen_by: string }[]; side: string }): VNode {
  const { tokens, side } = props;
  return (
    <div class="tokens mono">
      {tokens.map(({ id, token, seen_by }, index) => {
        if (seen_by !== "both" && seen_by !== side) return null;
        const [Tag, note] = seen_by === "both" ? (["span", ""] as const) : (["mark", `, ${side} only`] as const);
        return (
          <Tag key={index} class={`token ${seen_by}`} title={`id ${id}${note}`}>
            {seen_by !== "both" && <span class="sign">{side === "training" ? "−" : "+"}</span>}
            {visible(token)}
          </Tag>
        );
      })}
    </div>
  );
}
