const askedAt: number[] = [];

/** The protocol tells of `<a download>` only once the browser has the response. */
export function watchDownloads(): void {
  const { navigation } = window as { navigation?: unknown };
  // A page may have a global of its own by this name.
  if (!(navigation instanceof EventTarget)) return;
  navigation.addEventListener('navigate', (event) => {
    if (typeof Reflect.get(event, 'downloadRequest') === 'string') askedAt.push(performance.now());
  });
}

export function takeDownloadAges(): number[] {
  return askedAt.splice(0).map((time) => performance.now() - time);
}
