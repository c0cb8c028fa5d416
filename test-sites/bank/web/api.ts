import { useEffect, useState } from 'react';

/** With neither field, the user is signed in. */
export interface SignInResult {
  error?: string;
  /** To be sent back with a one-time code. */
  challenge?: string;
}

/** The token is kept per tab, whatever happens to the shared cookie. */
export async function signIn(path: string, proof: object): Promise<SignInResult> {
  const response = await fetch(path, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(proof),
  });
  const { token, ...result } = await response.json();
  if (token) sessionStorage.setItem('token', token);
  return result;
}

export function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return send(path, { signal });
}

export function post<T>(path: string, body: object): Promise<T> {
  return send(path, { method: 'POST', body: JSON.stringify(body) });
}

async function send<T>(path: string, init: RequestInit): Promise<T> {
  const token = sessionStorage.getItem('token');
  const response = await fetch(path, { ...init, headers: token ? { authorization: `Bearer ${token}` } : {} });
  if (response.status === 401) location.replace('/sign-in');
  if (!response.ok) throw new Error(`The bank answered ${response.status}.`);
  return response.json();
}

export interface Resource<T> {
  /** Stays as it was while the next one loads. */
  data?: T;
  error?: string;
  loading: boolean;
}

/** Fetches again whenever `request` is a new object. */
export function useResource<T>(request: { path: string }): Resource<T> {
  const [result, setResult] = useState<{ request: object; data?: T; error?: string }>();
  useEffect(() => {
    const controller = new AbortController();
    get<T>(request.path, controller.signal).then(
      (data) => setResult({ request, data }),
      (error: Error) => controller.signal.aborted || setResult({ request, error: error.message }),
    );
    return () => controller.abort();
  }, [request]);
  return { data: result?.data, error: result?.error, loading: result?.request !== request };
}
