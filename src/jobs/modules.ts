/** A job or a task by its name. Each is a bundle of its own beside this one, loaded on first use. */
export function loadModule<Module>(name: string, kind: "job" | "task"): Promise<Module> {
  return import(new URL(`${name}.${kind}.mjs`, import.meta.url).href);
}
