import { z } from 'zod';
import { TOOLS } from './index.ts';
import type { Command, Tool } from './tool.ts';

/** The part of JSON Schema that every MCP client accepts. */
export type Schema = {
  type: string;
  description?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
};

/** An argument that takes several types is offered as the first. */
type ZodSchema = Schema & { anyOf?: ZodSchema[] };

/** A tool without its code: all that a front needs to offer it. */
export interface CatalogEntry {
  name: string;
  description: string;
  schema: Schema & { type: 'object' };
  commands: Command[];
}

export function catalog(tools: Tool[] = TOOLS): CatalogEntry[] {
  return tools.map(({ name, description, input, commands }) => {
    const schema = portable(z.toJSONSchema(input, { io: 'input' }) as Schema);
    return { name, description, schema: { ...schema, type: 'object' }, commands };
  });
}

let listed: McpTool[] | undefined;

export function mcpTools(): McpTool[] {
  listed ??= listForMcp();
  return listed;
}

interface McpTool {
  name: string;
  description: string;
  inputSchema: CatalogEntry['schema'];
  annotations: { readOnlyHint: true } | { destructiveHint: boolean };
}

function listForMcp(): McpTool[] {
  const tools = TOOLS.filter(({ cliOnly }) => !cliOnly);
  return catalog(tools).map(({ name, description, schema }, index) => {
    const { readOnly, destructive = false } = tools[index] ?? {};
    const annotations = readOnly && !destructive ? { readOnlyHint: true as const } : { destructiveHint: destructive };
    return { name, description, inputSchema: schema, annotations };
  });
}

/** Gemini refuses `$schema`, `additionalProperties` and more, so only the plain keywords are kept. */
function portable(schema: ZodSchema): Schema {
  const { type, description, enum: choices, items, properties, required } = { ...schema.anyOf?.[0], ...schema };
  const fields = properties && Object.entries(properties).map(([name, field]) => [name, portable(field)]);
  return {
    type,
    description,
    enum: choices,
    items: items && portable(items),
    properties: fields && Object.fromEntries(fields),
    required,
  };
}
