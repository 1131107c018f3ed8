import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { OutputSet } from "../../../src/io/outputs/output-set";
import { scratchFile, scratchFolder } from "../../support/files";

/** Lets a test step in before each rename and flush. */
const disk = vi.hoisted(() => ({ onRename: undefined, onFlush: undefined }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const rename = async (from, to) => {
    await disk.onRename?.(from, to);
    return real.rename(from, to);
  };
  const open = async (path, flags) => {
    const file = await real.open(path, flags);
    const sync = file.sync.bind(file);
    return Object.assign(file, { sync: () => sync().then(() => disk.onFlush?.(path)) });
  };
  return { ...real, rename, open };
});
vi.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));
afterEach(() => Object.assign(disk, { onRename: undefined, onFlush: undefined }));

const MANIFEST = "tokenloom-manifest.json";
const isPosix = process.platform !== "win32";
const setOf = (cwd, options) => new OutputSet({ cwd, cacheFolder: process.env.TOKENLOOM_CACHE, ...options });
const problemOf = (promise) =>
  promise.then(
    () => "allowed",
    (error) => error.problem ?? error,
  );
const folderWith = (files) => {
  const folder = fs.realpathSync(scratchFolder());
  for (const [name, text] of Object.entries(files)) scratchFile(name, text, folder);
  return folder;
};

function textsOf(folder, { hidden = true } = {}) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => hidden || !name.includes(".tokenloom-"));
  const files = names.filter((name) => fs.statSync(join(folder, name)).isFile() && !name.endsWith(MANIFEST));
  return Object.fromEntries(
    files.map((name) => [name.replaceAll("\\", "/"), fs.readFileSync(join(folder, name), "utf8")]),
  );
}

/** Runs a job that writes `outputs`: a text for a file, and texts by name for a folder. */
async function write(cwd, outputs, { force = true, inputs = [], data, job = "job", meanwhile, ...options } = {}) {
  const set = setOf(cwd, options);
  const declared = Object.entries(outputs).map(([path, files]) => ({
    path,
    folder:
      typeof files === "string" ? undefined : { job, files: [...Object.keys(files), MANIFEST], loadedWith: ["extra"] },
  }));
  try {
    const staged = await set.declare({ outputs: declared, force, inputs, data });
    for (const [index, files] of Object.values(outputs).entries()) {
      if (typeof files === "string") {
        fs.writeFileSync(staged[index], files);
        continue;
      }
      const sha256 = {};
      for (const [name, text] of Object.entries(files)) {
        scratchFile(name, text, staged[index]);
        sha256[name] = createHash("sha256").update(text).digest("hex");
      }
      scratchFile(MANIFEST, JSON.stringify({ format_version: 1, job, sha256 }), staged[index]);
    }
    await meanwhile?.(staged);
    await set.commit();
  } catch (error) {
    throw await set.explain(error);
  } finally {
    await set.discard();
  }
}

describe("consent", () => {
  const both = { train: "new", validation: "new" };

  test("one refusal names every file that would go", async () => {
    const cwd = folderWith({ train: "old", validation: "mine" });
    const paths = [join(cwd, "train"), join(cwd, "validation")];
    const problem = await problemOf(write(cwd, both, { force: false }));
    expect(problem).toMatchObject({ code: "output-exists", action: { kind: "replace", paths } });
    expect(problem.message).toContain("validation");
    expect(textsOf(cwd)).toEqual({ train: "old", validation: "mine" });
  });

  test("one question lists them all; a no changes nothing, and a yes replaces them", async () => {
    const cwd = folderWith({ train: "old", validation: "mine" });
    const confirmReplace = vi.fn().mockResolvedValueOnce(false).mockResolvedValueOnce(true);
    await expect(write(cwd, both, { force: false, confirmReplace })).rejects.toThrow("cancelled");
    expect(textsOf(cwd)).toEqual({ train: "old", validation: "mine" });
    await write(cwd, both, { force: false, confirmReplace });
    expect(confirmReplace.mock.calls).toEqual(Array(2).fill([[join(cwd, "train"), join(cwd, "validation")]]));
    expect(textsOf(cwd)).toEqual(both);
  });

  test("consent to one file does not cover its companion", async () => {
    const cwd = folderWith({ train: "old", validation: "mine" });
    expect((await problemOf(write(cwd, both, { force: false, replace: ["train"] }))).code).toBe("output-exists");
    await write(cwd, both, { force: false, replace: ["train", "validation"] });
    expect(textsOf(cwd)).toEqual(both);
  });

  test("a file that appears during the job stays, and the results are kept beside it", async () => {
    const cwd = folderWith({ train: "old" });
    const meanwhile = () => scratchFile("validation", "mine", cwd);
    const problem = await problemOf(write(cwd, both, { force: false, confirmReplace: async () => true, meanwhile }));
    expect(problem).toMatchObject({
      at: { file: join(cwd, "validation") },
      message: expect.stringContaining("train.new"),
    });
    expect(textsOf(cwd)).toEqual({ train: "old", validation: "mine", "train.new": "new", "validation.new": "new" });
  });

  test("an input is refused before any question: itself, through a link, as a companion, and in a folder", async () => {
    const cwd = folderWith({ "data/rows": "rows", other: "old" });
    fs.symlinkSync(join(cwd, "data"), join(cwd, "link"), "junction");
    const options = { force: false, inputs: [join(cwd, "data/rows")], confirmReplace: vi.fn() };
    for (const outputs of [
      { "data/rows": "" },
      { "link/rows": "" },
      { other: "", "data/rows": "" },
      { data: { a: "" } },
    ]) {
      expect((await problemOf(write(cwd, outputs, options))).code).toBe("output-is-input");
    }
    expect(options.confirmReplace).not.toHaveBeenCalled();
  });

  test("two outputs cannot be one file, and a file and a folder never replace each other", async () => {
    const cwd = folderWith({ file: "mine", "folder/weights": "mine" });
    expect((await problemOf(write(cwd, { a: "", "./a": "" }))).code).toBe("bad-output");
    expect((await problemOf(write(cwd, { folder: "new" }))).code).toBe("output-exists");
    expect((await problemOf(write(cwd, { file: { a: "new" } }))).code).toBe("output-exists");
    expect(textsOf(cwd)).toEqual({ file: "mine", "folder/weights": "mine" });
  });
});

describe("in a folder", () => {
  test("the earlier run's files go, and the user's stay, even among them", async () => {
    const cwd = folderWith({});
    await write(cwd, { out: { "train/a": "old", "validation/a": "old", "test/a": "old" } });
    for (const name of ["weights", "train/cache", "test/notes", "extra"]) scratchFile(`out/${name}`, "mine", cwd);
    const onWarning = vi.fn();
    await write(cwd, { out: { "train/a": "new" } }, { onWarning });
    const mine = { weights: "mine", "train/cache": "mine", "test/notes": "mine", extra: "mine" };
    expect(textsOf(join(cwd, "out"))).toEqual({ ...mine, "train/a": "new" });
    expect(fs.readdirSync(join(cwd, "out")).sort()).toEqual(["extra", "test", MANIFEST, "train", "weights"]);
    expect(onWarning.mock.calls).toMatchObject([[{ code: "loaded-with-output" }]]);
  });

  test.each(["a", "train", "train/raw", "a/below", MANIFEST])("the user's %s is refused by name", async (name) => {
    const cwd = folderWith({ [`out/${name}`]: "mine" });
    const problem = await problemOf(write(cwd, { out: { a: "new", "train/a": "new" } }));
    expect([problem.at.file, problem.action]).toEqual([join(cwd, "out", name), undefined]);
    expect(fs.readFileSync(join(cwd, "out", name), "utf8")).toBe("mine");
  });

  test("a file that the user has edited since, or that another job wrote, is refused", async () => {
    const cwd = folderWith({});
    await write(cwd, { out: { a: "old" } });
    expect((await problemOf(write(cwd, { out: { a: "new" } }, { job: "other" }))).code).toBe("output-exists");
    scratchFile("out/a", "OLD", cwd);
    expect((await problemOf(write(cwd, { out: { a: "new" } }))).message).toContain("has changed since job wrote it");
  });

  test("a manifest gives no right to files outside its folder", async () => {
    const sha256 = { "../mine": createHash("sha256").update("mine").digest("hex") };
    const cwd = folderWith({
      mine: "mine",
      [`out/${MANIFEST}`]: JSON.stringify({ format_version: 1, job: "job", sha256 }),
    });
    await write(cwd, { out: { a: "new" } });
    expect(textsOf(cwd)).toEqual({ mine: "mine", "out/a": "new" });
  });

  test("other files need consent, and an empty folder needs none and stays the same folder", async () => {
    const cwd = folderWith({ "used/weights": "mine" });
    fs.mkdirSync(join(cwd, "empty/lost+found"), { recursive: true });
    const { ino } = fs.statSync(join(cwd, "empty"));
    const { action } = await problemOf(write(cwd, { used: { a: "new" } }, { force: false }));
    expect(action.paths).toEqual([join(cwd, "used")]);
    await write(join(cwd, "empty"), { ".": { a: "new" } }, { force: false });
    expect([fs.statSync(join(cwd, "empty")).ino, textsOf(join(cwd, "empty"))]).toEqual([ino, { a: "new" }]);
  });

  test("a file that the job did not declare is a bug, and moves nothing", async () => {
    const cwd = folderWith({});
    const meanwhile = ([staged]) => scratchFile("surprise", "", staged);
    await expect(write(cwd, { "deep/out": { a: "new" } }, { meanwhile })).rejects.toThrow("did not declare");
    expect(fs.readdirSync(cwd)).toEqual([]);
  });
});

test.runIf(isPosix)("a replaced file keeps its mode, alone or in a folder", async () => {
  const cwd = folderWith({});
  await write(cwd, { file: "old", out: { a: "old" } });
  const paths = ["file", "out/a", "out"].map((name) => join(cwd, name));
  for (const [index, mode] of [0o600, 0o440, 0o700].entries()) fs.chmodSync(paths[index], mode);
  await write(cwd, { file: "new", out: { a: "new" } });
  expect(paths.map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o600, 0o440, 0o700]);
});

test.runIf(isPosix)("a link stays, and its target is written, whether or not that exists", async () => {
  const cwd = folderWith({ "disk/there": "old" });
  const links = { a: "disk/there", b: "disk/missing", c: "chain", chain: "disk/new/far", d: "disk/folder" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(cwd, name));
  await write(cwd, { a: "1", b: "2", c: "3", d: { file: "4" } });
  expect(textsOf(join(cwd, "disk"))).toEqual({ there: "1", missing: "2", "new/far": "3", "folder/file": "4" });
  expect(Object.keys(links).map((name) => fs.readlinkSync(join(cwd, name)))).toEqual(Object.values(links));
});

test.each([
  ["in", "in/all.jsonl", true],
  ["in/*.jsonl", "in/all.jsonl", true],
  ["in/*.jsonl", "in/all.parquet", false],
  ["in", "in/model.task", false],
  ["in", "inside.jsonl", false],
  ["in/a.jsonl", "in/all.jsonl", false],
])("reading %s and writing %s warns: %s", async (data, out, warns) => {
  const onWarning = vi.fn();
  await write(folderWith({ "in/a.jsonl": "" }), { [out]: "" }, { data, onWarning });
  expect(onWarning.mock.calls.map(([{ code }]) => code)).toEqual(warns ? ["output-in-input"] : []);
});

test("a second job on one output is refused until the first has ended", async () => {
  const cwd = folderWith({ "there/weights": "" });
  for (const outputs of [{ file: "" }, { missing: { a: "" } }, { there: { a: "" } }]) {
    await write(cwd, outputs, {
      meanwhile: async () => expect((await problemOf(write(cwd, outputs))).code).toBe("output-busy"),
    });
    await write(cwd, outputs);
  }
});

test("each file is flushed before it is renamed", async () => {
  const [flushed, wasFlushed] = [new Set(), []];
  disk.onFlush = (path) => flushed.add(path);
  disk.onRename = (from) => wasFlushed.push(flushed.has(from));
  await write(folderWith({}), { file: "new", out: { a: "new" } });
  // Two journals, the file, and the folder's two.
  expect(wasFlushed).toEqual(Array(5).fill(true));
});

describe("a kill between two renames", () => {
  const outputsOf = (text, split) => ({ train: text, "far/validation": text, out: { a: text, [`${split}/b`]: text } });
  const textsAfter = (text, split) => ({
    train: text,
    "far/validation": text,
    "out/a": text,
    [`out/${split}/b`]: text,
  });

  /** Freezes a run for good at its nth rename, and makes it look long dead. Gives false if it had fewer. */
  async function kill(cwd, outputs, nth) {
    let numRenames = 0;
    const frozen = new Promise((resolve) => {
      disk.onRename = (_, to) =>
        !to.endsWith("journal.json") && numRenames++ === nth && new Promise(() => resolve(true));
    });
    const wasKilled = await Promise.race([frozen, write(cwd, outputs).then(() => false)]);
    disk.onRename = undefined;
    const stagings = fs.readdirSync(cwd, { recursive: true }).filter((name) => /\.tokenloom-[^\\/]*$/.test(name));
    for (const name of stagings) fs.utimesSync(join(cwd, name), 0, 0);
    return wasKilled;
  }

  test("never leaves new beside old, and the next run on any of the outputs undoes it and says so", async () => {
    let nth = 0;
    for (; ; nth++) {
      const cwd = folderWith({});
      await write(cwd, outputsOf("old", "one"));
      if (!(await kill(cwd, outputsOf("new", "two"), nth))) break;
      expect(new Set(Object.values(textsOf(cwd, { hidden: false }))).size).toBeLessThan(2);
      const onWarning = vi.fn();
      const next = Object.fromEntries([Object.entries(outputsOf("next", "one"))[nth % 3]]);
      expect((await problemOf(write(cwd, next, { force: false, onWarning }))).code).toBe("output-exists");
      expect(onWarning.mock.calls).toMatchObject([[{ code: "interrupted-run" }]]);
      expect(textsOf(cwd)).toEqual(textsAfter("old", "one"));
    }
    expect(nth).toBe(10);
  });

  test("is undone even if the undoing is killed too", async () => {
    for (let nth = 0; nth < 8; nth++) {
      const cwd = folderWith({});
      await write(cwd, outputsOf("old", "one"));
      await kill(cwd, outputsOf("new", "two"), 8);
      expect(await kill(cwd, { train: "next" }, nth)).toBe(true);
      await problemOf(write(cwd, { train: "next" }, { force: false }));
      expect(textsOf(cwd)).toEqual(textsAfter("old", "one"));
    }
  });

  test("loses neither the old file nor what the user has put in its place since", async () => {
    const cwd = folderWith({ train: "old", validation: "old" });
    await kill(cwd, { train: "new", validation: "new" }, 3);
    scratchFile("train", "edited", cwd);
    await problemOf(write(cwd, { train: "next" }, { force: false }));
    expect(textsOf(cwd)).toEqual({ train: "edited", "train.old": "old", validation: "old" });
  });

  test("of the first release, which set the whole folder aside, is undone", async () => {
    const staging = `.tokenloom-${createHash("sha256").update("out").digest("hex").slice(0, 10)}-host-1-id`;
    const cwd = folderWith({ [`${staging}/old/weights`]: "mine" });
    fs.utimesSync(join(cwd, staging), 0, 0);
    await write(cwd, { out: { a: "new" } });
    expect(textsOf(cwd)).toEqual({ "out/weights": "mine", "out/a": "new" });
  });
});

describe("a file that another program holds", () => {
  function hold(file, numTries) {
    disk.onRename = (path, dest) => {
      if ([path, dest].includes(file) && numTries-- > 0)
        throw Object.assign(new Error("held"), { code: "EBUSY", path, dest });
    };
  }

  test("is replaced once it is let go", async () => {
    const cwd = folderWith({ "a.jsonl": "old" });
    hold(join(cwd, "a.jsonl"), 3);
    await write(cwd, { "a.jsonl": "new" });
    expect(textsOf(cwd)).toEqual({ "a.jsonl": "new" });
  });

  test("stays if it is not, and the message says where the result is", async () => {
    const cwd = folderWith({ "a.jsonl": "old", "a.new.jsonl": "mine" });
    hold(join(cwd, "a.jsonl"), Infinity);
    const { code, at, message } = await problemOf(write(cwd, { "a.jsonl": "new" }));
    expect([code, at.file]).toEqual(["output-held", join(cwd, "a.jsonl")]);
    expect(message).toContain(join(cwd, "a.new-2.jsonl"));
    expect(textsOf(cwd)).toEqual({ "a.jsonl": "old", "a.new.jsonl": "mine", "a.new-2.jsonl": "new" });
  });

  test("keeps its companions as they were too", async () => {
    const cwd = folderWith({});
    await write(cwd, { out: { a: "old", b: "old" } });
    hold(join(cwd, "out/a"), Infinity);
    const { at } = await problemOf(write(cwd, { out: { a: "new", b: "new" } }));
    expect(textsOf(dirname(at.file))).toEqual({ a: "old", b: "old", "out.new/a": "new", "out.new/b": "new" });
  });
});
