import * as z from "zod";

/** What a caller may give, as JSON Schema, without the notes that serve the command line alone. */
export function jsonSchemaOf(type: z.ZodType, target: "draft-7" | "draft-2020-12"): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(type, {
    io: "input",
    target,
    override({ jsonSchema }) {
      for (const note of ["flag", "value", "holds", "terminalOnly"]) delete jsonSchema[note];
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
}
