import { ask } from './ask.ts';
import { connect } from './connect.ts';
import { daemonStatus, daemonStop } from './daemon.ts';
import { mode } from './mode.ts';
import { poll } from './poll.ts';
import { screenshot } from './screenshot.ts';
import { sessionStart, sessionStatus, sessionStop } from './session.ts';
import { shortcut } from './shortcut.ts';
import { stop } from './stop.ts';
import type { Tool } from './tool.ts';

export const TOOLS: Tool[] = [
  ask,
  poll,
  stop,
  mode,
  shortcut,
  screenshot,
  connect,
  sessionStart,
  sessionStatus,
  sessionStop,
  daemonStatus,
  daemonStop,
];
