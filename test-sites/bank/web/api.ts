import { useEffect, useState } from 'react';

/** Resolves to the reason for a refusal. The token is kept per tab, whatever happens to the shared cookie. */
export async function signIn(username: string, password: string): Promise<string | undefined> {
  const response = await fetch('/api/sign-in', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ username, password }),
  });
  const { token, error } = await response.json();
  if (token) sessionStorage.setItem('token', token);
  return error;
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  const token = sessionStorage.getItem('token');
  const response = await fetch(path, { signal, headers: token ? { authorization: `Bearer ${token}` } : {} });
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
