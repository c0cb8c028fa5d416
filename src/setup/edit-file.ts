import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { replaceFile } from '../base/replace-file.ts';
import { decodeText } from '../base/text-file.ts';

export interface Edit {
  file: string;
  outcome: 'created' | 'changed' | 'unchanged' | 'refused';
  backup?: string;
  why?: string;
}

/** Changes somebody else's file in one step, in the encoding that it has, after making a copy. Never throws. */
export function editFile(file: string, edit: (text: string) => string, dryRun: boolean): Edit {
  try {
    // A link into a folder of dotfiles must stay a link.
    const path = lstatSync(file, { throwIfNoEntry: false }) ? realpathSync(file) : file;
    const bytes = existsSync(path) ? readFileSync(path) : undefined;
    const before = bytes ? decodeText(bytes) : '';
    const after = edit(before);
    if (bytes && after === before) return { file, outcome: 'unchanged' };
    if (bytes) accessSync(path, constants.W_OK);
    const outcome = bytes ? 'changed' : 'created';
    if (dryRun) return { file, outcome };

    const backup = bytes && `${file}.${Date.now()}.bak`;
    if (backup) copyFileSync(path, backup, constants.COPYFILE_EXCL);

    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, encodedLike(bytes, after), { mode: bytes && statSync(path).mode, flush: true });
    return { file, outcome, backup };
  } catch (error) {
    return {
      file,
      outcome: 'refused',
      why: error instanceof TypeError ? 'it is not saved as UTF-8' : messageOf(error),
    };
  }
}

function encodedLike(original: Buffer | undefined, text: string): Buffer {
  const mark = original?.toString('hex', 0, 3) ?? '';
  if (mark.startsWith('fffe')) return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (mark.startsWith('feff')) return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  return Buffer.from(mark === 'efbbbf' ? `\ufeff${text}` : text);
}
