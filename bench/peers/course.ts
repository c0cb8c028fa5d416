import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Bank, FOUR_PAGES } from '../../test-sites/bank/index.ts';
import { type Row, sample, timed } from '../measure.ts';
import { residentMb } from '../memory.ts';
import { PARAGRAPHS, TABLE_ROWS } from '../pages.ts';
import { type Arena, type Contender, type Driver, lineOf } from './driver.ts';

export interface Course {
  arena: Arena;
  pagesUrl: string;
  bank: Bank;
}

/** By the work's name. */
export type Results = Record<string, Pick<Row, 'samples' | 'unit'>>;

const SAMPLES = { quick: 25, slow: 5 };
const AGENTS = 8;
const FRAME_MS = 16;
/** The last thing on each page. */
const ENDS = { form: 'Saved', article: `Note ${PARAGRAPHS}`, table: `Invoice ${TABLE_ROWS}` };

/** Takes one tool through all the work. Each result is checked before its time counts. */
export async function runCourse(contender: Contender, course: Course): Promise<Results> {
  const { arena, pagesUrl } = course;
  const starting = await startToFirstRead(contender, course);
  const driver = await contender.start(arena, 'main');
  try {
    await driver.open(`${pagesUrl}/form`);
    const results = {
      ...starting,
      ...(await reading(driver, course)),
      ...(await acting(driver, course)),
      ...(await bankJob(driver, course)),
    };
    await driver.close();
    return { ...results, ...(await memory(contender, course)) };
  } finally {
    await contender.stop?.(arena, 'main');
  }
}

async function startToFirstRead(contender: Contender, { arena, pagesUrl }: Course): Promise<Results> {
  const samples = await sample(async () => {
    const { ms, result } = await timed(async () => {
      const driver = await contender.start(arena, 'main');
      return { driver, text: await driver.open(`${pagesUrl}/form`) };
    });
    assert.ok(result.text.includes(ENDS.form), result.text);
    await result.driver.close();
    return ms;
  }, SAMPLES.quick);
  return { 'Start to first read': { samples, unit: 'ms' } };
}

async function reading(driver: Driver, { pagesUrl }: Course): Promise<Results> {
  const results: Results = {};
  for (const [page, end] of Object.entries(ENDS)) {
    await driver.goTo(`${pagesUrl}/${page}`);
    const reads = await sample(() => timed(driver.read), page === 'table' ? SAMPLES.slow : SAMPLES.quick);
    for (const { result } of reads) assert.ok(result.includes(end), `The ${page} was not read to its end.`);
    results[`Read the ${page}`] = { samples: reads.map(({ ms }) => ms), unit: 'ms' };
    if (page === 'table')
      results['Read the table: size'] = { samples: reads.map(({ result }) => result.length), unit: 'chars' };
  }
  return results;
}

async function acting(driver: Driver, { pagesUrl }: Course): Promise<Results> {
  await driver.goTo(`${pagesUrl}/form`);
  let seen = await driver.read();
  const step = async (act: () => Promise<string>, effect: RegExp): Promise<number> => {
    const { ms } = await timed(act);
    seen = await driver.read();
    assert.match(seen, effect);
    return ms;
  };
  const inMs = async (once: (round: number) => Promise<number>): Promise<Results[string]> => ({
    // Back to back, each sample would begin at the same moment of a frame.
    samples: await sample((round) => delay((round * 7) % FRAME_MS).then(() => once(round)), SAMPLES.quick),
    unit: 'ms',
  });
  return {
    Click: await inMs((round) =>
      step(() => driver.click(lineOf(seen, 'button "Save"')), new RegExp(`Saved ${round + 1} times`)),
    ),
    Fill: await inMs((round) =>
      step(() => driver.fill(lineOf(seen, 'textbox "Name'), `Payee ${round}.`), new RegExp(`Payee ${round}\\.`)),
    ),
    Screenshot: await inMs(async () => (await timed(driver.screenshot)).ms),
  };
}

async function bankJob(driver: Driver, { arena, bank }: Course): Promise<Results> {
  const jobs = await sample(async (round) => {
    bank.reset();
    const { replies } = driver.agent;
    replies.length = 0;
    const { ms, result: path } = await timed(() =>
      driver.doBankJob(bank, join(arena.rig.folder, `statement-${driver.agent.pid}-${round}.csv`)),
    );
    const text = replies.join('');
    for (const { reference } of bank.rowsFor(FOUR_PAGES))
      assert.ok(text.includes(reference), `The row ${reference} was not read.`);
    assert.equal(readFileSync(path, 'utf8'), bank.csvFor(FOUR_PAGES));
    return { ms, calls: replies.length, chars: text.length };
  }, SAMPLES.slow);
  return {
    'The bank job': { samples: jobs.map(({ ms }) => ms), unit: 'ms' },
    'The bank job: calls': { samples: jobs.map(({ calls }) => calls), unit: 'calls' },
    'The bank job: size': { samples: jobs.map(({ chars }) => chars), unit: 'chars' },
  };
}

async function memory(contender: Contender, { arena, pagesUrl }: Course): Promise<Results> {
  const sessions = Array.from({ length: AGENTS }, (_, index) => `agent-${index}`);
  const drivers: Driver[] = [];
  try {
    for (const session of sessions) {
      const driver = await contender.start(arena, session);
      drivers.push(driver);
      await driver.open(`${pagesUrl}/article`);
      await driver.goTo(`${pagesUrl}/table`);
      assert.ok((await driver.read()).includes(ENDS.table), 'The table was not read to its end.');
      await driver.goTo(`${pagesUrl}/form`);
    }
    const pids = await Promise.all(drivers.map((driver) => driver.pids()));
    return { 'Memory of eight agents': { samples: [residentMb(pids.flat())], unit: 'MB' } };
  } finally {
    for (const driver of drivers.reverse()) await driver.close();
    for (const session of sessions) await contender.stop?.(arena, session);
  }
}
