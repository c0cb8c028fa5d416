import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { even, quote } from '../src/page/reading/notation.ts';
import { parseTarget } from '../src/page/reading/target.ts';
import { render } from '../src/playbooks/render.ts';
import { asLiteral, parseTemplate } from '../src/playbooks/template.ts';
import { FILTERS } from '../src/playbooks/values.ts';
import { cases, textOf } from './support/fuzz.ts';

const inTargets = textOf(...'a1 "\'\\>=~[](),|/\n\u200b\ue000', ' >> ', 'e1', 'text=', 'nth=', ' = ', ' options: ');
const inTemplates = textOf(...'a0 "\'{}[].|:-', '{{', '}}', 'secret.', 'inputs.');

/** Undefined if `work` refuses in words of its own. A TypeError is a slip, also where a refusal quotes it. */
function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    assert.equal(error.name, 'Error', error.stack);
    assert.doesNotMatch(error.message, /is not a function|Cannot (read|convert)|is not iterable/);
    return undefined;
  }
}

test('a chain of any parts is parsed into those parts', () => {
  const part = fc.oneof(
    fc.tuple(fc.constantFrom('label', 'text', 'testid', 'aria'), inTargets, fc.boolean()).map(([by, text, whole]) => ({
      written: `${by}=${whole ? '' : '~'}${quote(text)}`,
      step: { by, match: { text: even(text), whole } },
    })),
    inTargets.map((text) => ({
      written: `link ${quote(text)}`,
      step: { by: 'role', role: 'link', name: { text: even(text), whole: true } },
    })),
    inTargets.map((text) => ({
      written: `a[title=${quote(text)}]`,
      step: { by: 'css', selector: `a[title=${quote(text)}]` },
    })),
    fc.integer().map((index) => ({ written: `nth=${index}`, step: { by: 'nth', index } })),
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const target = ['e7', ...parts.map(({ written }) => written)].join(' >> ');
      assert.deepEqual(parseTarget(target), [{ by: 'ref', ref: 7 }, ...parts.map(({ step }) => step)]);
    }),
    cases(500),
  );
});

test('a value in a target is the name to look for or is refused, and never matches everything', () => {
  const template = fc.constantFrom(
    'row "{{ value }}"',
    'row ~"{{ value }}"',
    'row ~" {{ value }} "',
    'row ~"{{ value }}{{ none }}"',
    '~"{{ value }}"',
    'text={{ value }}',
    'label=~"{{ value }}"',
    'text=~{{ value }}',
  );
  fc.assert(
    fc.property(template, inTargets, (template, value) => {
      const target = unlessRefused(() => render('click', 'target', `main >> ${template} >> a`, { value, none: '' }));
      if (target === undefined) return assert.equal(even(value), '');
      const [, step, ...rest] = parseTarget(target as string);
      const whole = !template.includes('~');
      assert.deepEqual([step.name ?? step.match, rest.length], [{ text: even(value), whole }, 1]);
      assert.ok(whole || even(value), `${target} matches everything`);
    }),
    cases(1000),
  );
});

test('any text is a template or a clear refusal, and can be written so that it stays text', () => {
  fc.assert(
    fc.property(inTemplates, inTemplates, (outside, inside) => {
      const text = `${outside}{{${inside}}}`;
      unlessRefused(() => render('fill', 'value', text, { a: { a: ['a'] } }));
      assert.equal(render('fill', 'value', asLiteral(text), {}), text);
    }),
    cases(1000),
  );
});

test('any path and filters on any data give data or a clear refusal', () => {
  const key = fc.constantFrom('a', '0', '-1', 'length', 'constructor', '__proto__', 'toString');
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, true, 7, '', '2026-01-31'),
      textOf(...'019.,- ()€'),
      fc.array(tie('data'), { maxLength: 3 }),
      fc.dictionary(key, tie('data'), { maxKeys: 3 }),
    ),
  }));
  const argument = fc.constantFrom('', ': ""', ': ","', ': "."', ': "a"', ': "constructor"', ': "D MMM"', ': -1.');
  const filter = fc.tuple(fc.constantFrom(...Object.keys(FILTERS)), argument).map((parts) => ` | ${parts.join('')}`);
  const few = { maxLength: 2 };
  fc.assert(
    fc.property(data, fc.array(key, few), fc.array(filter, few), (data, path, filters) => {
      const template = `{{ data${path.map((name) => `["${name}"]`).join('')}${filters.join('')} }}`;
      const value = unlessRefused(() => render('fill', 'value', template, { data }));
      assert.ok(typeof value !== 'function' && value !== Object.prototype && !Number.isNaN(value), String(template));
    }),
    cases(1000),
  );
});

// They run in the daemon, where one slow pattern would hold up every agent.
test('no repetition makes a parser backtrack without end', () => {
  const parsers = fc.constantFrom([parseTarget, inTargets] as const, [parseTemplate, inTemplates] as const);
  const attempts = parsers.chain(([parse, text]) => fc.tuple(fc.constant(parse), text, text, text));
  fc.assert(
    fc.property(attempts, ([parse, start, middle, end]) => {
      const attempt = () => unlessRefused(() => parse(start + middle.repeat(200) + end));
      assert.doesNotThrow(() => runInNewContext('attempt()', { attempt }, { timeout: 5000 }));
    }),
    cases(200),
  );
});
