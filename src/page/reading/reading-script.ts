import type { Script } from '../script.ts';

export interface ReadingApi {
  title(): string;
  text(): string;
  first(selector: string): unknown;
}

export const READING: Script<ReadingApi> = { bundle: 'reading' };
