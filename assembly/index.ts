// The fast engine's exports. src/core/tokenizer/fast/wasm.ts declares them for TypeScript.
export { addToken, useAddedTokens } from "./added";
export { noteJoins } from "./build";
export { hasUnstable } from "./characters";
export { atLeast, reserve } from "./memory";
export { measureOutlined } from "./outlines";
export { buildPairs, usePairs } from "./pairs";
export { answer, measureRow, startRows } from "./rows";
export { indexTokens, numMerges, numTokens, scanAt, scanInto, scanMerges, scanTokens, startScanning } from "./scan";
export { addSymbol, keepUsed, settle, startSettling } from "./used-merges";
export { findGrams, readWords, sketch, startWords } from "./sketch";
export { useSplitter, useTables } from "./tables";
export { encodePlain, encodeText, endsAt, idsAt, startEngine, startsAt } from "./text";
export { useWordPieces } from "./word-pieces";
export { countWords, numWords, readCounts, startCounting, wordBytesAt, wordEndsAt } from "./words";
