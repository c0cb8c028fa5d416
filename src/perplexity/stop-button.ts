import type { Control } from './page-scripts.ts';
import type { SitePage } from './site-page.ts';

/** Finds the button that stops an answer, in any language. Other buttons share its icon, or its word. */
export class StopButton {
  private constructor(private readonly decoys: Set<string>) {}

  /** What has the stop icon before the prompt is sent is something else, such as the end of dictation. */
  static async beforeSubmit(tab: SitePage): Promise<StopButton> {
    return new StopButton(new Set((await tab.controls('stopIcon')).map(signature)));
  }

  /** `sure` is false for buttons that only have the right icon. */
  async find(tab: SitePage): Promise<{ buttons: Control[]; sure: boolean }> {
    const [known, lookalikes] = await Promise.all([tab.controls('stop'), tab.controls('stopIcon')]);
    const real = (buttons: Control[]): Control[] => buttons.filter((button) => !this.decoys.has(signature(button)));
    return real(known).length > 0 ? { buttons: real(known), sure: true } : { buttons: real(lookalikes), sure: false };
  }

  async isShown(tab: SitePage): Promise<boolean> {
    return (await this.find(tab)).buttons.length > 0;
  }
}

function signature(button: Control): string {
  return button.names.join('\n') || String(button.id);
}
