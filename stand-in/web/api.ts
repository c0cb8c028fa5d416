import { type Frame, paths, type Termination } from '../wire.ts';

export const VERSION = '2.18';
export const COMMON_QUERY = `version=${VERSION}&source=default`;

export function postInit(body: unknown, headers: Record<string, string> = {}): RequestInit {
  return {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  };
}

/** Rejects unless the status is a success. */
export async function request(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

export async function getJson<T>(url: string): Promise<T> {
  return (await request(url)).json();
}

export async function post<T>(url: string, body: unknown): Promise<T> {
  return (await request(url, postInit(body))).json();
}

export async function terminate(frame: Frame): Promise<void> {
  const termination: Termination = {
    entry_uuid: frame.backend_uuid,
    context_uuid: frame.context_uuid,
    model_preference: frame.display_model,
    terminate_requested_at_ms: Date.now(),
  };
  await post(paths.terminate, termination);
}
