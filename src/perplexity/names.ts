/** A name as it is compared: letters and digits, in lower case. */
export function plain(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function isNamed(names: string[], wanted: string): boolean {
  return plain(wanted) !== '' && names.some((name) => plain(name) === plain(wanted));
}

/** The choice with that name, else the only one whose name contains it. Never a guess between two. */
export function pickByName<T>(choices: T[], namesOf: (choice: T) => string[], wanted: string): T | undefined {
  const exact = choices.find((choice) => isNamed(namesOf(choice), wanted));
  if (exact !== undefined || plain(wanted) === '') return exact;
  const near = choices.filter((choice) => plain(namesOf(choice)[0] ?? '').includes(plain(wanted)));
  return near.length === 1 ? near[0] : undefined;
}
