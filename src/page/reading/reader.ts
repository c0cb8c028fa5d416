import { CometError } from '../../base/errors.ts';
import type { Frame } from '../frames.ts';
import type { Page } from '../page.ts';
import type { Handle } from '../world.ts';
import { READING } from './reading-script.ts';

/** Shared by all tabs of an owner and never reset, so that a ref never means two elements. */
export interface RefCounter {
  next: number;
}

export interface PageElement {
  frame: Frame;
  handle: Handle;
  /** As the tree prints it: `button "Save"`. */
  description: string;
}

export interface Extracted {
  columns: string[];
  rows: Record<string, string>[];
  total?: number;
}

/** Reads one tab, and finds elements in it. */
export class Reader {
  constructor(
    private readonly page: Page,
    readonly refs: RefCounter,
  ) {}

  read(_options: { format: 'tree' | 'text' | 'markdown'; within?: PageElement; links?: boolean }): Promise<string> {
    return this.page.world.call(READING, 'text');
  }

  title(): Promise<string> {
    return this.page.world.call(READING, 'title');
  }

  async find(target: string): Promise<PageElement | undefined> {
    const handle = await this.page.world.handle(READING, 'first', target);
    return handle && { frame: this.page.frames.main, handle, description: target };
  }

  async findAll(target: string): Promise<PageElement[]> {
    const found = await this.find(target);
    return found ? [found] : [];
  }

  async notFound(target: string): Promise<CometError> {
    return new CometError('TARGET_NOT_FOUND', `Nothing matches ${target}.`);
  }

  async describe(_frame: Frame, _handle: Handle): Promise<string> {
    return 'an element';
  }

  async extract(_target: string | undefined): Promise<Extracted> {
    return { columns: [], rows: [] };
  }

  async markRefs(): Promise<() => Promise<void>> {
    return async () => {};
  }
}
