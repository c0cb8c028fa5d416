import { paths } from '../wire.ts';
import { post } from './api.ts';
import { Attachments } from './attachments.ts';
import { fill, h, setAttributes } from './dom.ts';
import { lexicalEditor, textareaEditor } from './editor.ts';
import { iconButton } from './icons.ts';
import { label } from './labels.ts';
import { Modes } from './modes.ts';
import { after, earlierTestId, isEarlier, isRestyled, options } from './options.ts';
import { SlashMenu } from './slash-menu.ts';
import type { Thread } from './thread.ts';
import type { Turn } from './turn.ts';

/** The editor and the controls around it. */
export class Composer {
  private readonly editor = isEarlier ? textareaEditor() : lexicalEditor();
  private readonly modes = new Modes();
  private readonly slashMenu = new SlashMenu(this.editor, this.modes);
  private readonly attachments = new Attachments(this.modes.plusItems(), () => this.render());
  private readonly action = h('div');
  private readonly voiceButton = iconButton('voice', label('voice'), () => {});
  private readonly submitButton = iconButton('arrow-up', label('submit'), () => this.submit(), {
    class: 'primary',
    ...earlierTestId('submit-button'),
  });
  private readonly stopButton = iconButton('player-stop-filled', label('stop'), () => this.thread.running?.stop(), {
    class: 'primary',
    ...earlierTestId('stop-generating-response-button'),
  });
  private isStarted = false;
  private submitsToSwallow = options.swallowSubmits;
  private watched?: Turn;
  private stoppable?: Turn;

  constructor(private readonly thread: Thread) {
    thread.addEventListener('change', () => this.render());
    thread.addEventListener('navigate', () => this.modes.select('search'));
    document.addEventListener('keydown', ({ key }) => {
      if (key === 'Escape') thread.running?.stop();
    });
  }

  mount(parent: HTMLElement): void {
    const element = this.layOut();
    // Capturing on the way down gets ahead of Lexical's own listeners.
    element.addEventListener('keydown', (event) => this.handleKey(event), { capture: true });
    element.addEventListener(
      'beforeinput',
      (event) => {
        if (!this.isStarted && !options.editorStartsBare) event.preventDefault();
      },
      { capture: true },
    );
    if (options.editorStartsBare) this.editor.element.removeAttribute('data-lexical-editor');
    parent.append(element);
    this.render();
    after(options.editorDelayMs, () => {
      this.isStarted = true;
      this.editor.start(() => {
        this.slashMenu.editorChanged();
        this.render();
      });
      this.editor.setText(options.draft);
    });
  }

  private layOut(): HTMLElement {
    const { editor, modes, attachments, action } = this;
    const dictation =
      options.decoys &&
      iconButton('player-stop-filled', label('stopDictation'), () => void post(paths.decoy, 'dictation'));
    const left = h('div', { class: 'row' }, attachments.control, modes.modeControl);
    if (isRestyled) {
      const right = h('div', { class: 'row' }, action, dictation, modes.modelControl);
      const field = h('section', {}, h('div', { class: 'pane' }, editor.element));
      return h('footer', { class: 'dock' }, h('nav', { class: 'row spread' }, right, left), field, attachments.chips);
    }
    const right = h('div', { class: 'row' }, modes.modelControl, dictation, action);
    const controls = h('div', { class: 'row spread' }, left, right);
    return h('div', { class: 'composer' }, attachments.chips, editor.element, controls);
  }

  private handleKey(event: KeyboardEvent): void {
    if (event.target !== this.editor.element || !this.isStarted || event.isComposing) return;
    if (!this.slashMenu.handleKey(event)) {
      if (event.key !== 'Enter' || event.shiftKey) return;
      this.submit();
    }
    event.preventDefault();
    event.stopPropagation();
  }

  private submit(): void {
    const text = this.editor.text();
    const { thread, attachments } = this;
    if (!text.trim() || thread.running || thread.isLoading || attachments.isUploading) return;
    if (this.submitsToSwallow-- > 0) return;
    const shortcut = this.slashMenu.picked;
    const isChip = shortcut && options.shortcutPick === 'chip';
    this.editor.setText('');
    thread.ask({
      text,
      model: shortcut?.model_preference ?? this.modes.modelPreference,
      attachments: attachments.take(),
      mentions: isChip ? [{ type: 'shortcut', id: shortcut.task_id, name: shortcut.task_name }] : [],
    });
  }

  private render(): void {
    const { running, isEmpty, isLoading } = this.thread;
    if (running && running !== this.watched) {
      this.watched = running;
      after(options.stopDelayMs, () => {
        this.stoppable = running;
        this.render();
      });
    }
    const text = this.isStarted ? this.editor.text() : '';
    const showsStop = running && running === this.stoppable && !(options.stopEarly && running.reading.isNearlyDone);
    const idleButton = text.trim() ? this.submitButton : this.voiceButton;
    fill(this.action, showsStop ? this.stopButton : idleButton);
    this.submitButton.disabled = Boolean(running) || isLoading || this.attachments.isUploading;
    setAttributes(this.editor.element, {
      [isEarlier ? 'placeholder' : 'aria-placeholder']: label(isEmpty ? 'ask' : 'followUp'),
    });
  }
}
