// npm run editor -- [SCENARIO…] [--grep TEXT] [--unpackaged] [--desktop]
// A scenario is scenarios/NAME.mjs. Its default export maps sentences to `async (editor) => {}`, which run in order.
// It may export `windowOptions`: see `openWindow` in session.mjs.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { canHaveCodeServer } from "./code-server.mjs";
import { startSession } from "./session.mjs";

const { values: flags, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    grep: { type: "string", default: "" },
    unpackaged: { type: "boolean" },
    desktop: { type: "boolean", default: !canHaveCodeServer() },
  },
});
const all = readdirSync(join(import.meta.dirname, "scenarios")).map((file) => basename(file, ".mjs"));
for (const name of wanted) assert.ok(all.includes(name), `No scenario is named ${name}. There are: ${all.join(", ")}.`);

// Exiting is what ends the editor and removes its profile.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

const session = await startSession(flags);
const outcomes = { passed: 0, failed: 0 };

/** Runs tests in a new window until one fails: later ones build on its files. Gives how many passed. */
async function runInWindow(name, tests, windowOptions) {
  const { editor, close } = await session.openWindow(name, windowOptions);
  let numPassed = 0;
  try {
    for (const [sentence, test] of tests) {
      const start = Date.now();
      await test(editor);
      await editor.reset();
      console.log(`ok    ${name}: ${sentence} (${((Date.now() - start) / 1000).toFixed(1)} s)`);
      numPassed++;
    }
  } catch (error) {
    await editor.screenshot(`failed-${numPassed + 1}`);
    console.log(`FAIL  ${name}: ${tests[numPassed]?.[0]}\n${error.stack}`);
    console.log(`See screenshots/${name}-failed-${numPassed + 1}.png. The log ends:\n${session.ownLog().slice(-1500)}`);
  }
  const errors = session.newErrors();
  if (errors.length > 0) console.log(`FAIL  ${name}: the log holds errors.\n${errors.join("")}`);
  outcomes.failed += errors.length;
  await close();
  return numPassed;
}

for (const name of wanted.length > 0 ? wanted : all) {
  const { default: scenario, windowOptions } = await import(`./scenarios/${name}.mjs`);
  const tests = Object.entries(scenario).filter(([sentence]) => new RegExp(flags.grep).test(sentence));
  if (tests.length === 0) continue;
  const numPassed = await runInWindow(name, tests, windowOptions);
  outcomes.passed += numPassed;
  if (numPassed < tests.length) outcomes.failed++;
}
await session.stop();
const { passed, failed } = outcomes;
console.log(`${passed} passed, ${failed} failed, in ${Math.round(process.uptime())} s.`);
process.exit(failed > 0 || passed === 0 ? 1 : 0);
