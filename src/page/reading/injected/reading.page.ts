import type { ReadingApi } from '../reading-script.ts';

export default {
  title: () => document.title,
  text: () => document.body.innerText,
  first: (selector) => document.querySelector(selector),
} satisfies ReadingApi;
