import assert from 'node:assert/strict';
import { test } from 'node:test';
import { showsResult } from '../src/page/idle.ts';
import { WATCH } from '../src/page/watch-script.ts';
import { useTabs } from './support/page.ts';

const { open, serve } = useTabs();

test('a result counts once a pending timer has run out, unless that has had any effect', async () => {
  const effects = [
    ['', true],
    ['rows.after("More")', false],
    [`fetch('${serve('')}')`, false],
    ['go.animate({ opacity: 0.5 }, 60_000)', false],
    ['setTimeout(() => {}, 4000)', false],
  ] as const;
  for (const [effect, isResult] of effects) {
    const { page, reader, run } = await open(`<button id=go style="position: fixed; inset: 0"
      onclick="rows.innerHTML = '<li>New'">Go</button><ul id=rows><li>Old</ul>`);
    await page.rendering.during(async () => {
      await page.world.call(WATCH, 'firstPaint');
      await Promise.all([page.work.watch(page.frames.main), page.world.call(WATCH, 'expectInput')]);
      await page.input.click({ x: 10, y: 10 });
      await page.work.hasNoneAfterInput();
      const { handle } = await reader.find('ul');
      await run(`setTimeout(() => { ${effect} }, 1500)`);
      assert.equal(await showsResult(page, [handle], 5000), isResult, effect);
    });
  }
});
