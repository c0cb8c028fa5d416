import { randomUUID } from 'node:crypto';
import { httpChannel } from './channel.ts';
import { askFraming, EventStream } from './event-stream.ts';
import { json, parse, type Routes } from './http.ts';
import type { Site } from './site.ts';
import { paths, type UploadTarget } from './wire.ts';

/** The three steps of an upload. Unrecorded: their bodies, but for `success`. */
export function uploadRoutes(site: Site): Routes {
  return {
    [`POST ${paths.createUploads}`]: ({ body, url }) => {
      const { files } = parse<{ files: Record<string, unknown> }>(body);
      const results = Object.keys(files).map((key) => [key, newTarget(url.origin)]);
      return json({ results: Object.fromEntries(results) });
    },
    [`POST ${paths.storage}`]: async ({ request, body, url }) => {
      if (site.options.uploadFails) return json({}, 500);
      const headers = { 'content-type': request.headers['content-type'] ?? '' };
      const form = await new Response(new Uint8Array(body), { headers }).formData();
      const file = form.get('file');
      if (!file || typeof file === 'string') return json({}, 400);
      const bytes = Buffer.from(await file.arrayBuffer());
      site.records.uploads.push({ name: file.name, type: file.type, bytes, url: url.href });
      return json({});
    },
    [`POST ${paths.processUploads}`]: ({ body, response }): undefined => {
      const { file_uuids } = parse<{ file_uuids: string[] }>(body);
      const stream = new EventStream(httpChannel(response), askFraming);
      for (const file_uuid of file_uuids) stream.send({ file_uuid, success: true });
      stream.finish();
    },
  };
}

function newTarget(origin: string): UploadTarget {
  const file_uuid = randomUUID();
  const url = `${origin}${paths.storage}${file_uuid}`;
  return { file_uuid, s3_bucket_url: url, s3_object_url: url };
}
