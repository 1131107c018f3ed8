import { KNOWN_ROLES, ROLE_ALIASES } from "../../records/turns";
import { defineRule, quote } from "../rule";

export default defineRule({
  code: "unknown-role",
  rank: 40,
  severity: "error",
  summary: "A turn has a role that templates do not know",
  why: "A template refuses such a turn, leaves it out, or teaches a header that is never used at inference.",
  fix: "Use system, user, assistant or tool.",
  conversation({ messages }, report) {
    for (const [turn, { role }] of messages.entries()) {
      if (KNOWN_ROLES.has(role)) continue;
      const meant = meantRole(role);
      const what = `The role ${quote(role)} is unknown.`;
      report({
        what,
        // A row that has a quick fix is listed on its own.
        cause: meant ? undefined : what,
        place: { turn, key: "role" },
        ...(meant && { fix: `Write "${meant}".`, replacement: { from: role, to: meant } }),
      });
    }
  },
  repairs: "Writes the usual name for an alias such as human or gpt.",
  repair: ({ examples }) =>
    examples.flatMap(({ example, locate }) =>
      (example.kind === "conversation" ? example.messages : []).flatMap(({ role }, turn) => {
        const to = meantRole(role);
        const place = to && locate({ turn, key: "role" });
        return place && place.value === role ? [{ steps: place.steps, to, what: `Changed the role to "${to}".` }] : [];
      }),
    ),
});

function meantRole(role: string): string | undefined {
  return ROLE_ALIASES.get(role.trim().toLowerCase());
}
