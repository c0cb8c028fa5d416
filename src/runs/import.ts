import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CometError, hasCode, messageOf } from '../base/errors.ts';
import { describeIssues } from '../base/loosely.ts';
import { decodeText } from '../base/text-file.ts';
import { BACKUP_NAME, BACKUP_VERSION, type Backup, backupSchema } from './backups.ts';
import { isOpen } from './lifecycle.ts';
import { withStatus } from './operation.ts';
import type { Records } from './records.ts';
import { isDaemonsWork } from './run.ts';

const AT_ONCE = 200;
const LARGEST_BYTES = 200_000_000;

export interface Imported {
  imported: number;
  /** The store had them already, as new or newer. */
  known: number;
  skipped: { file: string; why: string }[];
}

/** Reads a folder of backups, one backup, or an export. It changes none of those, and starts no work. */
export async function importBackups(records: Records, source = records.backups.folder): Promise<Imported> {
  const tally: Imported = { imported: 0, known: 0, skipped: [] };
  const files = filesIn(source, source === records.backups.folder);
  for (let from = 0; from < files.length; from += AT_ONCE) {
    records.store.db.transaction(() => {
      for (const file of files.slice(from, from + AT_ONCE)) {
        const backups = read(file, (why) => tally.skipped.push({ file, why }));
        for (const backup of backups) tally[restore(records, backup, file) ? 'imported' : 'known']++;
      }
    });
    await nextTurn();
  }
  records.clock.checkAnew();
  return tally;
}

function filesIn(source: string, mayBeMissing: boolean): string[] {
  try {
    if (!statSync(source).isDirectory()) return [source];
    const names = readdirSync(source).filter((name) => /^[^.].*\.json$/i.test(name));
    return names.sort().map((name) => join(source, name));
  } catch (error) {
    if (mayBeMissing && hasCode(error, 'ENOENT')) return [];
    throw new CometError('INVALID_INPUT', `${source} cannot be read: ${messageOf(error)}`);
  }
}

function read(file: string, skip: (why: string) => void): Backup[] {
  try {
    if (statSync(file).size > LARGEST_BYTES) throw new Error('it is larger than 200 MB');
    const content = JSON.parse(decodeText(readFileSync(file)));
    if (content?.version > BACKUP_VERSION) throw new Error('it is from a newer Comet Bridge');
    const written: unknown[] = Array.isArray(content?.runs) ? content.runs : [content].flat();
    return written.flatMap((each) => {
      const { data, error } = backupSchema.safeParse(each);
      if (error) skip(`it is no backup of a run (${describeIssues(error).split(';')[0]})`);
      return data ?? [];
    });
  } catch (error) {
    skip(error instanceof SyntaxError ? 'it is not JSON, or was cut short' : messageOf(error));
    return [];
  }
}

function restore({ store, backups, runs }: Records, backup: Backup, file: string): boolean {
  const { version: _version, receivedSeq, journal, result, ...fields } = backup;
  const run = withStatus(fields.status, fields);
  const { runId } = run;
  const before = store.runs.find(runId);
  if (before && (before.seq >= run.seq || !isOpen(before))) return false;

  const stamp = dirname(file) === backups.folder ? Number(BACKUP_NAME.exec(basename(file))?.[1]) : Number.NaN;
  const keepsItsFile = !before && Number.isSafeInteger(stamp) && !store.runs.hasStamp(stamp);
  if (before) store.runs.update(run);
  else store.runs.insert(run, keepsItsFile ? stamp : backups.newStamp());
  if (!keepsItsFile) backups.owe(runId);

  for (const entry of journal) {
    store.journal.put(runId, entry.outcome === 'started' ? { ...entry, outcome: 'unknown' } : entry);
  }
  if (result) store.results.put(runId, result);
  if (receivedSeq !== undefined) store.runs.markReceived(runId, receivedSeq);
  else if (isOpen(run) && isDaemonsWork(run)) {
    runs.change(runId, 'fail', { reason: 'It had not ended when its backup was written, and was not taken up again.' });
  }
  return true;
}
