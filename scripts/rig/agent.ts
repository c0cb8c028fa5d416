import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';

export interface Reply {
  text: string;
  isError: boolean;
}

/** A real MCP client, and the server process that it started. */
export class Agent {
  readonly client = new Client({ name: 'agent', version: '1.0.0' });

  /** What `text` has given. */
  readonly replies: string[] = [];
  #transport: StdioClientTransport | undefined;

  get pid(): number | undefined {
    return this.#transport?.pid ?? undefined;
  }

  async connect(server: StdioServerParameters): Promise<this> {
    this.#transport = new StdioClientTransport({ stderr: 'ignore', maxBufferSize: 2 ** 28, ...server });
    await this.client.connect(this.#transport);
    return this;
  }

  async call(tool: string, args: Record<string, unknown> = {}): Promise<Reply> {
    const { content, isError = false } = await this.client.callTool({ name: tool, arguments: args });
    return { text: content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n'), isError };
  }

  async image(tool: string, args: Record<string, unknown> = {}): Promise<void> {
    const { content } = await this.client.callTool({ name: tool, arguments: args });
    if (!content.some(({ type }) => type === 'image')) throw new Error(`No image in: ${JSON.stringify(content)}`);
  }

  /** For a call that must not fail. */
  async text(tool: string, args: Record<string, unknown> = {}): Promise<string> {
    const { text, isError } = await this.call(tool, args);
    if (isError) throw new Error(text);
    this.replies.push(text);
    return text;
  }
}
