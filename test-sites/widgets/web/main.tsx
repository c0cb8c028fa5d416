import CssBaseline from '@mui/material/CssBaseline';
import Stack from '@mui/material/Stack';
import type { ComponentType } from 'react';
import { createRoot } from 'react-dom/client';
import type { WidgetName } from '../names.ts';
import { CityAutocomplete } from './autocomplete.tsx';
import { Digits, UpperCase } from './controlled.tsx';
import { Editor } from './editor.tsx';
import { Card, MaskedDate, Phone } from './masked.tsx';
import { OneTimeCode } from './one-time-code.tsx';
import { ActionsMenu, ArchiveTooltip, RenameDialog } from './overlays.tsx';
import { MultiSelect, SingleSelect } from './selects.tsx';
import { VolumeSlider } from './slider.tsx';
import { DeliveryRadio, NotificationsSwitch, TermsCheckbox } from './toggles.tsx';
import { Upload } from './upload.tsx';
import { VirtualList } from './virtual-list.tsx';

const widgets: Record<WidgetName, ComponentType> = {
  'upper-case': UpperCase,
  digits: Digits,
  phone: Phone,
  card: Card,
  'masked-date': MaskedDate,
  'one-time-code': OneTimeCode,
  checkbox: TermsCheckbox,
  switch: NotificationsSwitch,
  radio: DeliveryRadio,
  select: SingleSelect,
  'multi-select': MultiSelect,
  autocomplete: CityAutocomplete,
  slider: VolumeSlider,
  dialog: RenameDialog,
  menu: ActionsMenu,
  tooltip: ArchiveTooltip,
  editor: Editor,
  'virtual-list': VirtualList,
  upload: Upload,
};

const Widget = widgets[location.pathname.slice(1) as WidgetName];

createRoot(document.getElementById('root') as HTMLElement).render(
  <Stack component="main" spacing={3} sx={{ width: 480, m: 4 }}>
    <CssBaseline />
    <h1>{document.title}</h1>
    <Widget />
  </Stack>,
);
