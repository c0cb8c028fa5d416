import { act, actAtShell } from './act.ts';
import { ask } from './ask.ts';
import { connect } from './connect.ts';
import { daemonStatus, daemonStop } from './daemon.ts';
import { daemonInstall, daemonUninstall } from './daemon-install.ts';
import { dashboard } from './dashboard.ts';
import { delegate } from './delegate.ts';
import { doctor, health } from './doctor/tool.ts';
import { inspect } from './inspect.ts';
import { lifecycleTools } from './lifecycle.ts';
import { login } from './login.ts';
import { mode } from './mode.ts';
import { browse, navigate } from './navigate.ts';
import { passphraseRemove, passphraseSet } from './passphrase.ts';
import { sessionPause, sessionResume } from './pause.ts';
import { pdf } from './pdf.ts';
import { approve } from './playbook/approve.ts';
import { scheduleAdd, scheduleList, scheduleRemove } from './playbook/schedule.ts';
import { playbook, playbookSchemaTool } from './playbook/tool.ts';
import { poll } from './poll.ts';
import { readPage } from './read-page.ts';
import { runsFollow, runsList, runsSearch, runsShow } from './runs.ts';
import { runsExport, runsImport, runsPrune } from './runs-upkeep.ts';
import { scrape } from './scrape.ts';
import { screenshot } from './screenshot.ts';
import { secretList, secretRemove, secretSet } from './secret.ts';
import { serve } from './serve.ts';
import { sessionStart, sessionStatus, sessionStop } from './session.ts';
import { setup } from './setup.ts';
import { shortcut } from './shortcut.ts';
import { stop } from './stop.ts';
import { tabGroups } from './tab-groups.ts';
import { tabs, tabsGive } from './tabs.ts';
import { taskStatus } from './task-status.ts';
import { tokenCreate, tokenList, tokenRevoke } from './token.ts';
import type { Tool } from './tool.ts';
import { waitForIdle } from './wait-for-idle.ts';

/** @internal For the library's types. */
export const DECLARED = [
  ask,
  poll,
  stop,
  mode,
  shortcut,
  connect,
  navigate,
  browse,
  readPage,
  act,
  actAtShell,
  waitForIdle,
  screenshot,
  pdf,
  scrape,
  inspect,
  tabs,
  tabsGive,
  tabGroups,
  playbook,
  playbookSchemaTool,
  approve,
  scheduleAdd,
  scheduleList,
  scheduleRemove,
  ...lifecycleTools,
  taskStatus,
  delegate,
  runsList,
  runsSearch,
  runsShow,
  runsFollow,
  runsExport,
  runsPrune,
  runsImport,
  dashboard,
  serve,
  tokenCreate,
  tokenList,
  tokenRevoke,
  login,
  secretSet,
  secretList,
  secretRemove,
  passphraseSet,
  passphraseRemove,
  sessionStart,
  sessionStatus,
  sessionPause,
  sessionResume,
  sessionStop,
  daemonStatus,
  daemonStop,
  daemonInstall,
  daemonUninstall,
  setup,
  doctor,
  health,
] as const;

export const TOOLS: Tool[] = [...DECLARED];
