import { matches } from './members.ts';

let hasArrived = false;

addEventListener(
  'keyup',
  (event) => {
    if (event.code !== 'F24') return;
    hasArrived = true;
    event.stopImmediatePropagation();
  },
  true,
);

/** Whether the key that tests for input has come since the last call, or has gone to a field's own open list. */
function gotKey(): boolean {
  const result = hasArrived || matches(document.activeElement, ':is(select:open, input:open)');
  hasArrived = false;
  return result;
}

export default { gotKey };
