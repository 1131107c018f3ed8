import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli";
import { repository, scratchFolder } from "../support/files";

const pages = [
  "README.md",
  ...readdirSync(join(repository, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(repository, page), "utf8");

/** The `tokenloom` lines of a page's `sh` blocks. A line whose comment says `exit N` must end so. */
function commandsOf(page) {
  const blocks = [...textOf(page).matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block.replaceAll("\\\n", " "));
  return blocks
    .flatMap((block) => block.split("\n"))
    .filter((line) => line.startsWith("tokenloom "))
    .map((line) => {
      const [command, comment = ""] = line.split(/\s+# /);
      const words = command
        .match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g)
        .map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
      return { line, args: words.slice(1), exitCode: Number(/exits? (?:with )?(\d)/.exec(comment)?.[1] ?? 0) };
    });
}

test.each(pages.filter((page) => commandsOf(page).length > 0))("the commands of %s run, in order", async (page) => {
  const cwd = scratchFolder();
  cpSync(join(repository, "samples"), join(cwd, "samples"), { recursive: true });
  for (const { line, args, exitCode } of commandsOf(page)) {
    const { code, stderr } = await cli(args, { cwd, env: { HF_HUB_OFFLINE: "1" } });
    expect(code, `${line}\n${stderr}`).toBe(exitCode);
  }
});

test("every link between pages leads to a file", () => {
  const links = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter((path) => !existsSync(join(repository, path)))).toEqual([]);
});

test("every link to a section leads to a heading", () => {
  const anchorsOf = (page) =>
    Array.from(textOf(page).matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = pages.flatMap((page) =>
    Array.from(textOf(page).matchAll(/\]\(([\w./-]*)#([^)]+)\)/g), ([, file, anchor]) => ({
      page: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(0);
  expect(links.filter(({ page, anchor }) => !anchorsOf(page).includes(anchor))).toEqual([]);
});
