import { join } from 'node:path';
import { BatchTable } from './batch-table.ts';
import { Database } from './database.ts';
import { JournalTable } from './journal-table.ts';
import { ResultTable } from './result-table.ts';
import { RunTable } from './run-table.ts';
import { TrailTable } from './trail-table.ts';

export interface Store {
  db: Database;
  runs: RunTable;
  journal: JournalTable;
  results: ResultTable;
  batches: BatchTable;
  trails: TrailTable;
}

export function storeFile(home: string): string {
  return join(home, 'runs.db');
}

export async function openStore(home: string): Promise<Store> {
  const db = await Database.open(storeFile(home));
  return {
    db,
    runs: new RunTable(db),
    journal: new JournalTable(db),
    results: new ResultTable(db),
    batches: new BatchTable(db),
    trails: new TrailTable(db),
  };
}
