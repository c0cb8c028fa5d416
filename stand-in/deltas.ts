import { isDeepStrictEqual } from 'node:util';
import type { Block, Patch } from './wire.ts';

type Fields = Record<string, unknown>;

/** The blocks that changed, as RFC 6902 patches. */
export function asPatches(before: Block[], after: Block[]): Block[] {
  return changes(before, after).map(({ intended_usage, field, old, value }) => ({
    intended_usage,
    diff_block: { field, patches: diff(old, value, '') },
  }));
}

/** The blocks that changed, whole, except that text holds only its new chunks. */
export function asOffsets(before: Block[], after: Block[]): Block[] {
  return changes(before, after).map(({ intended_usage, field, old, value }) => {
    if (!Array.isArray(value.chunks)) return { intended_usage, [field]: value };
    const offset = Array.isArray(old?.chunks) ? old.chunks.length : 0;
    const chunks = value.chunks.slice(offset);
    return { intended_usage, [field]: { ...value, chunks, chunk_starting_offset: offset } };
  });
}

interface Change {
  intended_usage: string;
  field: string;
  old: Fields | undefined;
  value: Fields;
}

function changes(before: Block[], after: Block[]): Change[] {
  return after.flatMap(({ intended_usage, ...fields }) => {
    const earlier = before.find((block) => block.intended_usage === intended_usage);
    return Object.entries(fields)
      .map(([field, value]) => ({ intended_usage, field, old: earlier?.[field], value }) as Change)
      .filter(({ old, value }) => !isDeepStrictEqual(old, value));
  });
}

// Lists are compared by position, as the site does: a reorder is a run of field replacements.
function diff(old: unknown, value: unknown, path: string): Patch[] {
  if (!isContainer(old) || !isContainer(value)) {
    return old === value ? [] : [{ op: 'replace', path, value }];
  }
  const removed = Object.keys(old).filter((key) => !(key in value));
  return [
    ...removed.reverse().map((key): Patch => ({ op: 'remove', path: `${path}/${key}` })),
    ...Object.entries(value).flatMap(([key, child]): Patch[] =>
      key in old ? diff(old[key], child, `${path}/${key}`) : [{ op: 'add', path: `${path}/${key}`, value: child }],
    ),
  ];
}

function isContainer(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}
