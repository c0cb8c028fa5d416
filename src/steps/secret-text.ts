import { CometError } from '../base/errors.ts';
import type { SecretRef } from '../guards/vault.ts';

const REFERENCE = /\{\{\s*(secret|totp)\.([\w-]+)\s*\}\}/gi;
/** Typed as it is, a slip in a reference would count as a wrong password. */
const NEAR_MISS = /\{\{\s*(secrets?|totp)\s*[.:[]/i;

/** A value with secrets in it. They are looked up only at the moment of typing. */
export class SecretText {
  constructor(readonly pieces: (string | SecretRef)[]) {}

  /** Undefined if the text names no secret. */
  static parse(text: string): SecretText | undefined {
    const parts = text.split(REFERENCE);
    if (parts.some((part) => NEAR_MISS.test(part)))
      throw new CometError(
        'INVALID_INPUT',
        'A secret is written {{ secret.NAME }}, and a one-time code {{ totp.NAME }}.',
      );
    if (parts.length === 1) return undefined;
    const pieces = parts.flatMap((part, index): (string | SecretRef)[] => {
      if (index % 3 === 0) return part ? [part] : [];
      return index % 3 === 1 ? [{ kind: part.toLowerCase() as SecretRef['kind'], name: parts[index + 1] ?? '' }] : [];
    });
    return new SecretText(pieces);
  }

  get refs(): SecretRef[] {
    return this.pieces.filter((piece) => typeof piece !== 'string');
  }

  toString(): string {
    return this.pieces
      .map((piece) => (typeof piece === 'string' ? piece : `{{ ${piece.kind}.${piece.name} }}`))
      .join('');
  }
}
