export const WIDGETS = [
  'upper-case',
  'digits',
  'phone',
  'card',
  'masked-date',
  'one-time-code',
  'checkbox',
  'switch',
  'radio',
  'select',
  'multi-select',
  'autocomplete',
  'slider',
  'dialog',
  'menu',
  'tooltip',
  'editor',
  'virtual-list',
  'upload',
] as const;

export type WidgetName = (typeof WIDGETS)[number];
