// Each provider's way to declare a tool, as `{"type": "function", "function": …}`.
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import type { Dialect } from "./blocks";

export function dialectOfTool(tool: Json): Dialect | undefined {
  if (!isObject(tool)) return undefined;
  if (tool.input_schema) return "anthropic";
  if (tool.toolSpec) return "bedrock";
  return tool.functionDeclarations || tool.function_declarations ? "gemini" : undefined;
}

/** A tool that the provider runs itself, such as web search, declares no function and stays as it is. */
export function asFunctionTools(tool: JsonObject): JsonObject[] {
  if (isObject(tool.function)) return [tool];
  const declarations = tool.functionDeclarations ?? tool.function_declarations;
  if (Array.isArray(declarations) && declarations.every(isObject)) {
    return declarations.map((one) =>
      declared(one, one.parametersJsonSchema ?? one.parameters_json_schema ?? withJsonSchemaTypes(one.parameters)),
    );
  }
  if (isObject(tool.toolSpec)) {
    const { inputSchema } = tool.toolSpec;
    return [declared(tool.toolSpec, isObject(inputSchema) ? inputSchema.json : undefined)];
  }
  if (tool.cachePoint) return [];
  if (tool.input_schema || tool.type === "function") return [declared(tool, tool.input_schema ?? tool.parameters)];
  const isBareFunction = typeof tool.name === "string" || !(tool.type || Object.values(tool).every(isObject));
  return [isBareFunction ? { type: "function", function: tool } : tool];
}

function declared({ name, description }: JsonObject, parameters: Json | undefined): JsonObject {
  const entries = entriesOf({ name, description, parameters }).filter(([, value]) => value !== null);
  return { type: "function", function: objectOf(entries) };
}

/** Gemini spells types in capitals, and templates compare them with JSON Schema's. */
function withJsonSchemaTypes(schema: Json | undefined): Json | undefined {
  if (Array.isArray(schema)) return schema.map((item) => withJsonSchemaTypes(item) as Json);
  if (!isObject(schema)) return schema;
  return objectOf(
    entriesOf(schema).map(([key, value]) => [
      key,
      key === "type" && typeof value === "string" && /^(STRING|NUMBER|INTEGER|BOOLEAN|ARRAY|OBJECT|NULL)$/.test(value)
        ? value.toLowerCase()
        : (withJsonSchemaTypes(value) as Json),
    ]),
  );
}
