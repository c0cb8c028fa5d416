import type { Session } from '../cdp/session.ts';

export interface Point {
  x: number;
  y: number;
}

const KEYS = {
  Enter: { code: 'Enter', windowsVirtualKeyCode: 13, text: '\r' },
  Escape: { code: 'Escape', windowsVirtualKeyCode: 27 },
  Backspace: { code: 'Backspace', windowsVirtualKeyCode: 8, commands: ['deleteBackward'] },
  'Shift+Enter': { key: 'Enter', code: 'Enter', windowsVirtualKeyCode: 13, text: '\r', modifiers: 8 },
  '/': { code: 'Slash', windowsVirtualKeyCode: 191, text: '/' },
};

/** Real mouse and keyboard input, which the page cannot tell from a person's. */
export class Input {
  constructor(private readonly session: Session) {}

  async click(point: Point): Promise<void> {
    const button = { ...point, button: 'left', clickCount: 1 } as const;
    // Sent together: the press flushes the move, which would else wait for the next frame.
    await Promise.all([
      this.session.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point }),
      this.session.send('Input.dispatchMouseEvent', { type: 'mousePressed', ...button, buttons: 1 }),
      this.session.send('Input.dispatchMouseEvent', { type: 'mouseReleased', ...button }),
    ]);
  }

  async press(key: keyof typeof KEYS): Promise<void> {
    const down = { key, ...KEYS[key] };
    await Promise.all([
      this.session.send('Input.dispatchKeyEvent', { type: 'keyDown', ...down }),
      this.session.send('Input.dispatchKeyEvent', { type: 'keyUp', ...down, text: undefined, commands: undefined }),
    ]);
  }

  /** Puts text at the caret in one piece, line breaks included. */
  async insert(text: string): Promise<void> {
    await this.session.send('Input.insertText', { text });
  }
}
