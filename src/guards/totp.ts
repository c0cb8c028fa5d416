import { Secret, TOTP, URI } from 'otpauth';

/** From the key that a site shows beside its QR code, or the `otpauth://` URL in that code. Undefined if it is neither. */
export function totpFrom(written: string): TOTP | undefined {
  try {
    const key = written.replace(/[\s-]|=+$/g, '').toUpperCase();
    const generator = /^otpauth:/i.test(written.trim())
      ? URI.parse(written.trim())
      : new TOTP({ secret: Secret.fromBase32(key) });
    return generator instanceof TOTP && generator.secret.bytes.length >= 5 ? generator : undefined;
  } catch {
    return undefined;
  }
}
