import { z } from 'zod';
import { captureFullPage, captureViewport } from '../page/screenshot.ts';
import { defineTool, type Tool } from './tool.ts';

export const screenshot: Tool = defineTool({
  name: 'comet_screenshot',
  description: 'Take a screenshot of your tab.',
  input: {
    full_page: z.boolean().optional().describe('A tall page comes in slices'),
    offset: z.number().int().min(0).optional().describe('With full_page: start this many px down'),
  },
  needs: 'identity',
  readOnly: true,
  commands: [{ name: 'screenshot', flags: { full_page: 'full' } }],

  async run({ full_page, offset }, context) {
    const page = await context.desk().page();
    return full_page || offset ? captureFullPage(page, offset ?? 0) : captureViewport(page);
  },

  word({ images, range }) {
    if (!range || range.to >= range.height) return { text: '', images };
    const shown = `This shows ${range.from}-${range.to} of ${range.height} px.`;
    return { text: `${shown} For the rest, call comet_screenshot with full_page and offset: ${range.to}`, images };
  },
});
