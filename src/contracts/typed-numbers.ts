// The one reading of numbers that people type, in every list and view. No zod here.

const FACTORS: Record<string, number> = { "": 1, k: 2 ** 10, m: 1e6, b: 1e9 };

/** `2048`, `2,048`, `2 048`, `2k` and `1.5k`. As in context lengths, k is 1,024. As in budgets, M and B are decimal. */
export function readCount(text: string): number | undefined {
  const grouped = /^(\d{1,3}(?:[\s,_']\d{3})+|\d+(?:\.\d+(?=\s*[kmb]))?)\s*([kmb]?)$/i.exec(text.trim());
  if (!grouped) return undefined;
  const product = Number(grouped[1].replace(/[\s,_']/g, "")) * FACTORS[grouped[2].toLowerCase()];
  // 1.1 times a million is no whole float.
  const count = grouped[2] ? Number(product.toPrecision(15)) : product;
  return Number.isSafeInteger(count) ? count : undefined;
}

/** `0.1`, `1e-3` and `10%`. */
export function readDecimal(text: string): number | undefined {
  const [, digits, percent] = /^(-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*(%?)$/i.exec(text.trim()) ?? [];
  if (digits === undefined) return undefined;
  return percent ? Number((Number(digits) / 100).toPrecision(15)) : Number(digits);
}
