import { createHash, randomBytes } from 'node:crypto';

export function randomHex(bytes: number): string {
  return randomBytes(bytes).toString('hex');
}

/** `ask-3f2a9c0d41be` */
export function newId(prefix: string): string {
  return `${prefix}-${randomHex(6)}`;
}

/** In hex. */
export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
