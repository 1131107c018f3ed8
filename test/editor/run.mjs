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
for (const name of wanted.length > 0 ? wanted : all) {
  const { default: scenario, windowOptions } = await import(`./scenarios/${name}.mjs`);
  const tests = Object.entries(scenario).filter(([sentence]) => new RegExp(flags.grep).test(sentence));
  if (tests.length === 0) continue;
  const { editor, close } = await session.openWindow(name, windowOptions);
  for (const [index, [sentence, test]] of tests.entries()) {
    const start = Date.now();
    try {
      await test(editor);
      assert.deepEqual(session.newErrors(), [], "The log holds errors.");
      outcomes.passed++;
      console.log(`ok    ${name}: ${sentence} (${((Date.now() - start) / 1000).toFixed(1)} s)`);
    } catch (error) {
      outcomes.failed++;
      await editor.screenshot(`failed-${index + 1}`);
      console.log(`FAIL  ${name}: ${sentence}\n${error.stack}\nSee screenshots/${name}-failed-${index + 1}.png.`);
      console.log(`The log ends:\n${session.ownLog().slice(-1500)}${session.newErrors().join("")}`);
      // Later tests build on this one's files, and each would wait out its own time limit.
      break;
    }
    await editor.reset();
  }
  await close();
}
await session.stop();
console.log(`${outcomes.passed} passed, ${outcomes.failed} failed, in ${Math.round(process.uptime())} s.`);
process.exit(outcomes.failed > 0 || outcomes.passed === 0 ? 1 : 0);
