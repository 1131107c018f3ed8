/** A job or a task by its name. Each is a bundle of its own beside this one, loaded on first use. */
export function loadModule<Module>(name: string, kind: "job" | "task"): Promise<Module> {
  // A name may come from a stored part, and must not lead out of this folder.
  if (!/^[\w-]+$/.test(name)) throw new Error(`There is no ${kind} "${name}".`);
  return import(new URL(`${name}.${kind}.mjs`, import.meta.url).href);
}
