import { parseJson } from '../../base/json.ts';
import { paragraphs } from '../../base/text.ts';
import { at, findAll, type Loose, object, objects, text, texts } from './loose.ts';
import type { Turn } from './turn.ts';

export interface Source {
  /** The number of its citation mark: `[1]` is source 1. */
  number: number;
  title: string;
  url: string;
  snippet?: string;
}

export interface Answer {
  text: string;
  sources: Source[];
}

export function answerOf(turn: Turn): Answer {
  return { text: withReports(settledText(turn) || draftText(turn), turn), sources: sourcesOf(turn) };
}

/** Whether the site has handed over the text in one piece, as it does at the end. */
export function isSettled(turn: Turn): boolean {
  return settledText(turn) !== '';
}

/** Whether a patch was lost to a report, or to text that came only in chunks. */
export function hasHoles(turn: Turn): boolean {
  const usages = ['unified_assets', ...(isSettled(turn) ? [] : draftUsages(turn))];
  return usages.some((usage) => !turn.isSound(usage));
}

export function relatedOf(frame: Loose): string[] {
  const related = texts(frame.related_queries);
  return related.length > 0 ? related : texts(objects(frame.related_query_items).map((item) => item.text));
}

function settledText(turn: Turn): string {
  const whole = (parts: string[]): string => (parts.every(Boolean) ? paragraphs(...parts) : '');
  return (
    text(markdown(turn, 'ask_text').answer) ||
    whole(workflowTexts(turn).map((part) => text(part.text))) ||
    (turn.final ? text(legacyAnswer(turn).answer) : '') ||
    (chunksOf(markdown(turn, 'ask_text')) ? '' : whole(sections(turn).map((part) => text(part.answer))))
  );
}

function draftText(turn: Turn): string {
  return (
    chunksOf(markdown(turn, 'ask_text')) ||
    paragraphs(...workflowTexts(turn).map((part) => text(part.text) || chunksOf(part))) ||
    paragraphs(...sections(turn).map((part) => text(part.answer) || chunksOf(part))) ||
    text(legacyAnswer(turn).answer) ||
    chunksOf(legacyAnswer(turn))
  );
}

function draftUsages(turn: Turn): string[] {
  if (chunksOf(markdown(turn, 'ask_text'))) return ['ask_text'];
  return workflowTexts(turn).length > 0 ? ['workflow_root'] : sectionUsages(turn);
}

/** A research run may answer with a cover note only, and hold the report in an asset. */
function withReports(note: string, turn: Turn): string {
  const legacy = turn.typedSteps.filter((step) => step.step_type === 'RESEARCH_ANSWER');
  const places = [turn.block('unified_assets', 'unified_assets_block'), turn.workflowItems, legacy];
  const reports = [
    ...places.map((place) => texts(findAll(place, /^source_content$/))),
    texts(findAll(legacy, /^answer$/)),
  ].find((found) => found.length > 0);
  const unseen = [...new Set(reports)].filter((report) => !note.includes(report.trim()));
  return paragraphs(note, ...unseen);
}

function sourcesOf(turn: Turn): Source[] {
  const candidates = [
    turn.block('web_results', 'web_result_block').web_results,
    legacyAnswer(turn).web_results,
    turn.block('sources_answer_mode', 'sources_mode_block').web_results,
  ];
  const results = candidates.map(objects).find((found) => found.length > 0) ?? [];
  return results.map(({ name, url, snippet }, index) => ({
    number: index + 1,
    title: text(name),
    url: text(url),
    snippet: text(snippet) || undefined,
  }));
}

function markdown(turn: Turn, usage: string): Loose {
  return turn.block(usage, 'markdown_block');
}

/** The same text as `ask_text`, in parts. */
function sections(turn: Turn): Loose[] {
  return sectionUsages(turn).map((usage) => markdown(turn, usage));
}

function sectionUsages(turn: Turn): string[] {
  return turn.usages
    .filter((usage) => /^ask_text_\d+_markdown$/.test(usage))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

function workflowTexts(turn: Turn): Loose[] {
  return turn.workflowItems
    .map((item): Loose => ({ variant: item.variant, ...object(at(item, 'payload', 'text_payload')) }))
    .filter((part) => part.variant === 'answer');
}

function legacyAnswer(turn: Turn): Loose {
  const answer = at(
    turn.legacySteps.findLast((step) => step.step_type === 'FINAL'),
    'content',
    'answer',
  );
  const wrapped = object(parseJson(answer));
  return 'answer' in wrapped || 'chunks' in wrapped ? wrapped : { answer };
}

function chunksOf(part: Loose): string {
  return texts(part.chunks).join('');
}
