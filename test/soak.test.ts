import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withRig } from '../scripts/rig/rig.ts';
import { soak } from '../soak/soak.ts';
import { chromiumPath } from './support/chromium.ts';

test('four agents work through faults of every kind, and every promise holds', {
  skip: process.platform === 'win32',
}, async () => {
  const options = { seconds: 20, agents: 4, seed: 1, pauseMs: 2000 };
  const { counts, violations } = await withRig(chromiumPath, (rig) => soak(rig, options));
  assert.deepEqual(violations, []);
  const happened = (pattern: RegExp) => Object.keys(counts).filter((what) => pattern.test(what)).length;
  assert.ok(happened(/^fault: (?!found)/) > 0 && happened(/: done$/) > 0, JSON.stringify(counts));
});
