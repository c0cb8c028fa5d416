import { type Binding, isOtpUrl, sitesIn } from './binding.ts';

export type Variables = Record<string, string | undefined>;

const VARIABLE = /^COMET_SECRET_(\w+)$/i;

/** Moves the secrets out of a process's environment, so that no program which it starts inherits them. */
export function takeSecretVariables(env: Variables): Variables {
  const taken = Object.entries(env).filter(([variable]) => VARIABLE.test(variable));
  for (const [variable] of taken) delete env[variable];
  return Object.fromEntries(taken);
}

/** Each `COMET_SECRET_<NAME>`. It has no sites unless `COMET_SECRET_<NAME>_SITES` beside it names some. */
export function secretsIn(env: Variables): (Binding & { value: string })[] {
  const values = new Map<string, string>();
  for (const [variable, written = ''] of Object.entries(env)) {
    const name = VARIABLE.exec(variable)?.[1]?.toUpperCase();
    // A file of variables may have been saved with CRLF.
    if (name && written.trim()) values.set(name, written.replace(/[\r\n]+$/, ''));
  }
  return [...values]
    .filter(([name]) => !name.endsWith('_SITES'))
    .map(([name, value]) => ({
      name,
      value,
      sites: sitesIn([values.get(`${name}_SITES`) ?? '']) ?? [],
      isTotp: isOtpUrl(value),
    }));
}
