import { httpChannel } from './channel.ts';
import { askFraming, EventStream } from './event-stream.ts';
import { type Exchange, json, parse, type Reply, type Routes } from './http.ts';
import type { Records, Site } from './site.ts';
import { type AskRequest, type Clarification, type Consent, paths, type Termination } from './wire.ts';

/** Asking, and everything that acts on a run. */
export function threadRoutes(site: Site): Routes {
  const reconnect = ({ rest, response }: Exchange): undefined => {
    site.reconnect(rest, httpChannel(response));
  };
  return {
    [`POST ${paths.ask}`]: ({ body, response, url }): undefined => {
      site.ask(parse<AskRequest>(body), httpChannel(response), url.origin);
    },
    [`GET ${paths.reconnect}`]: reconnect,
    [`POST ${paths.reconnect}`]: reconnect,
    [`GET ${paths.thread}`]: (exchange) => fetchThread(site, exchange),
    [`GET ${paths.related}`]: ({ rest, response }): undefined => {
      const related_queries = site.run(rest)?.related ?? [];
      const stream = new EventStream(httpChannel(response), askFraming);
      stream.finish(related_queries.length > 0 ? { related_queries } : undefined);
    },
    [`POST ${paths.terminate}`]: ({ body }) => {
      const termination = parse<Termination>(body);
      site.records.terminations.push(termination);
      const run = site.run(termination.entry_uuid);
      if (!run) return json({}, 403);
      run.stop();
      return json({ status: 'completed', thread_url_slug: run.ids.thread_url_slug });
    },
    [`POST ${paths.clarify}`]: ({ body }) => {
      const clarification = parse<Clarification>(body);
      site.records.clarifications.push(clarification);
      site.run(clarification.entry_uuid)?.clarified.open(clarification.answers);
      return json({});
    },
    [`POST ${paths.consent}`]: ({ body }) => {
      const { entry_uuid, choice } = parse<{ entry_uuid: string; choice: Consent }>(body);
      site.run(entry_uuid)?.turn.consented.open(choice);
      return json({});
    },
    [`POST ${paths.decoy}`]: ({ body }) => {
      site.records.decoyClicks.push(parse<Records['decoyClicks'][number]>(body));
      return json({});
    },
    [`GET ${paths.driver}`]: ({ url }) => {
      const page = url.searchParams.get('url');
      const driver = site.runs.find(
        ({ isOver, progress }) =>
          !isOver && progress.steps.some((step) => step.kind === 'agent' && step.content.url === page),
      );
      return json(driver?.entry(false) ?? null);
    },
  };
}

function fetchThread(site: Site, { rest: slug, url }: Exchange): Reply {
  if (slug === 'expired') return json({ error_code: 'ENTRY_EXPIRED' }, 400);
  if (slug === 'deleted') return json({ error_code: 'ENTRY_DELETED' }, 400);
  const runs = site.thread(slug);
  if (runs.length === 0) return json({ error_code: 'VIEW_THREAD_NOT_ALLOWED' }, 403);
  const query = url.searchParams;
  // Unrecorded: how later pages are asked for.
  const start = Number(query.get('cursor') ?? 0);
  const end = start + Number(query.get('limit') ?? 10);
  const withBlocks = query.get('with_schematized_response') === 'true';
  return json({
    entries: runs.slice(start, end).map((run) => run.entry(withBlocks)),
    thread_metadata: { title: runs[0]?.request.query_str },
    has_next_page: end < runs.length,
    next_cursor: end < runs.length ? String(end) : null,
  });
}
