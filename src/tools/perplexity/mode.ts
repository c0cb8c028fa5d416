import { defineTool } from '../tool.ts';
import { mode as modeArgument } from './arguments.ts';

export const mode = defineTool({
  name: 'comet_mode',
  description: "Read or switch Perplexity's mode for your later asks.",
  input: { mode: modeArgument.optional() },
  needs: 'identity',
  commands: [{ name: 'mode', positional: ['mode'] }],

  async run(input, context) {
    const desk = context.desk();
    if (input.mode) await desk.switchMode(input.mode);
    return { mode: desk.mode, switched: input.mode !== undefined };
  },
  word: (data) => ({ text: data.switched ? `Switched to ${data.mode} mode` : `Current mode: ${data.mode}` }),
});
