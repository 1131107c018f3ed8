import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { SavedTokenizer } from "../../src/contracts/prepare";
import type { TokenizerEvent, TokenizerRequests, TokenizerViewState } from "../../src/contracts/prepare-view";
import type { Preview } from "../../src/contracts/preview";
import { TokenView } from "../preview/tokens";
import {
  Button,
  Checkbox,
  connect,
  formatBytes,
  formatCount,
  formatNumber,
  Loading,
  mount,
  Notice,
  Page,
  ProblemNotice,
  type Reply,
  Section,
  Table,
  useReply,
} from "../ui";
import { Curve } from "./curve";
import "./main.css";

const EXAMPLE =
  "The quick brown fox jumps over 13 lazy dogs.\ndef area(r): return 3.14159 * r ** 2\nNaïve café, 你好, 🙂";

const host = connect<TokenizerRequests, TokenizerEvent, TokenizerViewState>();

function App(): VNode {
  const [about, setAbout] = useState<TokenizerEvent>();
  const [text, setText] = useState(host.savedState()?.text ?? EXAMPLE);
  host.useEvents(setAbout);
  const asked = useMemo(() => about && { text, version: about.version }, [text, about]);
  const tokens = useReply(asked, () => host.request("encode", text));
  useEffect(() => about && host.saveState({ tokenizer: about.tokenizer, text }), [about, text]);
  if (!about) return <Loading title="Loading the tokenizer" />;

  const { saved } = about;
  const training = saved?.training;
  const retrain = (vocabSize?: number): void => host.send("retrain", vocabSize);
  return (
    <Page
      title={about.title}
      facts={[
        saved && formatCount(saved.vocab_size, "token"),
        training && `learned from ${formatBytes(training.num_bytes)} of text`,
        training && formatCount(training.num_distinct_words, "distinct word"),
        saved?.has_chat_template && "chat template",
      ]}
      actions={
        <Button icon="git-compare" onClick={() => host.send("compare")}>
          Compare…
        </Button>
      }
    >
      {training && training.trained_vocab_size < training.requested_vocab_size && (
        <Notice severity="warning">
          The corpus was too small for {formatCount(training.requested_vocab_size, "token")}: it gave{" "}
          {formatNumber(training.trained_vocab_size)}.
        </Notice>
      )}
      {training?.curve && (
        <Curve
          curve={training.curve}
          size={training.trained_vocab_size}
          onRetrain={about.canRetrain ? retrain : undefined}
        />
      )}
      <Playground text={text} onInput={setText} tokens={tokens} />
      {saved && <SpecialTokens saved={saved} />}
    </Page>
  );
}

function Playground(props: {
  text: string;
  onInput(text: string): void;
  tokens?: Reply<{ text: string }, Preview>;
}): VNode {
  const { text, onInput, tokens } = props;
  const [showIds, setShowIds] = useState(false);
  const sequence = tokens?.value?.sequences[0];
  const problem = tokens?.value?.problem ?? tokens?.failure;
  const numBytes = new TextEncoder().encode(tokens?.key.text).length;
  const numTokens = sequence?.ids.length ?? 0;
  return (
    <Section title="Playground" actions={<Checkbox label="Token ids" checked={showIds} onChange={setShowIds} />}>
      <textarea
        aria-label="Text to tokenize"
        placeholder="Type or paste text"
        rows={4}
        spellcheck={false}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
      {problem && <ProblemNotice problem={problem} />}
      {!tokens && <Loading title="Loading the tokenizer" />}
      {sequence && numTokens > 0 && (
        <div class="card">
          <p class="token-count" role="status">
            <strong>{formatCount(numTokens, "token")}</strong>
            <span class="muted">
              {formatCount(numBytes, "byte")} · {formatNumber(numBytes / numTokens, 2)} bytes per token
            </span>
          </p>
          <TokenView sequence={sequence} showIds={showIds} />
        </div>
      )}
    </Section>
  );
}

function SpecialTokens({ saved }: { saved: SavedTokenizer }): VNode {
  const added = saved.added_tokens ?? [];
  return (
    <Section
      title="Special tokens"
      note={
        added.length > 0 &&
        `${added.join(" ")} ${added.length > 1 ? "are" : "is"} new: grow the model's embeddings to at least ${formatCount(saved.vocab_size, "row")}.`
      }
    >
      <div class="special-tokens">
        <Table
          label="Special tokens"
          limit={12}
          rows={Object.entries(saved.special_tokens).sort((a, b) => a[1] - b[1])}
          columns={[
            { title: "Token", cell: ([token]) => <span class="mono">{token}</span> },
            { title: "Id", numeric: true, cell: ([, id]) => id },
          ]}
        />
      </div>
    </Section>
  );
}

mount(<App />);
