/** How an owned tab's title begins. */
export function markFor(owner: string): string {
  return `[comet-agent:${owner.replaceAll(']', ')')}]`;
}

export function withoutMark(title: string): string {
  return title.replace(/^\[comet-agent:[^\]]*\] ?/, '');
}
