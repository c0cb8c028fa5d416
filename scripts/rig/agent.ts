import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';

export interface Reply {
  text: string;
  isError: boolean;
}

/** A real MCP client, and the server process that it started. */
export class Agent {
  readonly client = new Client({ name: 'agent', version: '1.0.0' });

  async connect(server: StdioServerParameters): Promise<this> {
    await this.client.connect(new StdioClientTransport(server));
    return this;
  }

  async call(tool: string, args: Record<string, unknown> = {}): Promise<Reply> {
    const { content, isError = false } = await this.client.callTool({ name: tool, arguments: args });
    return { text: content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n'), isError };
  }

  /** For a call that must not fail. */
  async text(tool: string, args: Record<string, unknown> = {}): Promise<string> {
    const { text, isError } = await this.call(tool, args);
    if (isError) throw new Error(text);
    return text;
  }
}
