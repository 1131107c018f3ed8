const bare = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, "");

/** A sentence with the known names that begin most like a mistyped one, or nothing. */
export function suggestion(given: string, known: string[]): string {
  for (let length = Math.min(bare(given).length, 40); length >= 3; length--) {
    const alike = known.filter((name) => bare(name).startsWith(bare(given).slice(0, length)));
    if (alike.length > 0) return `Names like it: ${alike.slice(0, 6).join(", ")}. `;
  }
  return "";
}
