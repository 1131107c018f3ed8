// Training's prompt beside the served one.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Comparison } from "../../src/contracts/check-model";
import type { Position } from "../../src/contracts/problem";
import { Icon, Link, placeText } from "../ui";
import { PromptTokens } from "../ui/prompt-tokens";

const SIDES = { training: "In training", served: "Served" };

const labelOf = ({ name, at }: Comparison): string => (at ? placeText(at) : name[0].toUpperCase() + name.slice(1));

export function Prompts({ comparisons, onOpen }: { comparisons: Comparison[]; onOpen(at: Position): void }): VNode {
  const [chosen, setChosen] = useState<string>();
  const shown =
    comparisons.find((each) => labelOf(each) === chosen) ?? comparisons.find(({ equal }) => !equal) ?? comparisons[0];
  const { tokens, at } = shown;
  return (
    <>
      <fieldset class="tabs cases" aria-label="The conversation to show">
        {comparisons.map((each) => (
          <button
            key={labelOf(each)}
            type="button"
            aria-pressed={each === shown}
            onClick={() => setChosen(labelOf(each))}
          >
            <Icon name={each.equal ? "pass" : "error"} label={each.equal ? "Equal" : "Differs"} />
            {labelOf(each)}
          </button>
        ))}
      </fieldset>
      <div class="sides">
        {Object.entries(SIDES).map(([side, title]) => (
          <div key={side} class="card">
            <h3>
              {title}{" "}
              <span class="muted">
                {tokens.filter(({ seen_by }) => seen_by === "both" || seen_by === side).length} tokens
              </span>
            </h3>
            <PromptTokens tokens={tokens} side={side} />
          </div>
        ))}
      </div>
      {at && (
        <p>
          <Link onClick={() => onOpen(at)}>Open this row</Link>
        </p>
      )}
    </>
  );
}
