import type { Action } from '../context.ts';
import type { ActionName } from '../step.ts';
import { dialog, evaluate, extract, tab } from './data.ts';
import { download, pdf, screenshot, upload } from './files.ts';
import { back, forward, navigate, reload } from './navigation.ts';
import { check, click, drag, hover, scroll, uncheck } from './pointer.ts';
import { select } from './select.ts';
import { fill, press, type } from './typing.ts';
import { expect, wait } from './waiting.ts';

export const ACTIONS: Record<ActionName, Action> = {
  navigate,
  back,
  forward,
  reload,
  click,
  hover,
  check,
  uncheck,
  scroll,
  fill,
  type,
  select,
  press,
  drag,
  upload,
  download,
  dialog,
  wait,
  expect,
  extract,
  evaluate,
  screenshot,
  pdf,
  tab,
};
