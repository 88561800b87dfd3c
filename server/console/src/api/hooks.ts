// The API's calls as React's state.
import { useCallback, useEffect, useRef, useState } from "react";
import { useSession } from "../session/session";
import type { Api, RequestOf, ResponseOf, Rpc } from "./client";
import { ApiError } from "./errors";

export interface Loading<T> {
  value?: T;
  error?: unknown;
  reload: () => void;
}

/**
 * Loads again when `key` changes, and every `refreshMs`. The value stays while the same key is
 * loaded again. A null key loads nothing.
 */
export function useLoad<T>(
  key: string | null,
  load: (api: Api, signal: AbortSignal) => Promise<T>,
  refreshMs?: number,
): Loading<T> {
  const { api } = useSession();
  const [state, setState] = useState<{ key: string; value?: T; error?: unknown }>();
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((last) => last + 1), []);
  const latestLoad = useLatest(load);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round asks for a new load
  useEffect(() => {
    if (key === null) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const settle = (result: { value?: T; error?: unknown }) => {
      if (abort.signal.aborted) return;
      // The last value is kept through a brief outage, so that a form that shows it stays open.
      const transient = result.error instanceof ApiError && result.error.code === "unavailable";
      setState((last) => ({
        key,
        ...(transient && last?.key === key && { value: last.value }),
        ...result,
      }));
      if (refreshMs) timer = setTimeout(reload, refreshMs);
    };
    latestLoad.current(api, abort.signal).then(
      (value) => settle({ value }),
      (error) => settle({ error }),
    );
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [api, key, round, refreshMs, reload, latestLoad]);

  return state?.key === key ? { ...state, reload } : { reload };
}

export function useRpc<R extends Rpc>(rpc: R, request: RequestOf<R> | null, refreshMs?: number) {
  const key = request && JSON.stringify([rpc, request]);
  return useLoad(key, (api, signal) => api.call(rpc, request as RequestOf<R>, signal), refreshMs);
}

type ListRpc = { [R in Rpc]: ResponseOf<R> extends { nextPageToken: string } ? R : never }[Rpc];

export async function* pagesOf<R extends ListRpc>(
  api: Api,
  rpc: R,
  request: RequestOf<R>,
  signal?: AbortSignal,
) {
  let pageToken = "";
  do {
    const page = await api.call(rpc, { ...request, pageSize: 1000, pageToken }, signal);
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}

export async function allPages<R extends ListRpc>(api: Api, rpc: R, signal?: AbortSignal) {
  const pages: ResponseOf<R>[] = [];
  for await (const page of pagesOf(api, rpc, {} as RequestOf<R>, signal)) pages.push(page);
  return pages;
}

export interface Paging {
  number: number;
  previous?: () => void;
  next?: () => void;
}

/** One page of a list at a time. A new request begins at the first. */
export function usePaged<R extends ListRpc>(rpc: R, request: RequestOf<R>) {
  const key = JSON.stringify(request);
  const [trail, setTrail] = useState({ key, tokens: [] as string[] });
  const tokens = trail.key === key ? trail.tokens : [];
  const page = useRpc(rpc, { ...request, pageToken: tokens.at(-1) });
  const nextToken = page.value?.nextPageToken;
  const paging: Paging = {
    number: tokens.length + 1,
    previous: tokens.length ? () => setTrail({ key, tokens: tokens.slice(0, -1) }) : undefined,
    next: nextToken ? () => setTrail({ key, tokens: [...tokens, nextToken] }) : undefined,
  };
  return { ...page, paging };
}

/**
 * Runs a button's action, and tracks whether it is busy or has failed. A second press while it runs
 * does nothing.
 */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const running = useRef(false);
  async function run(action: () => Promise<unknown>) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
    running.current = false;
  }
  return { ...state, run };
}

/** For an effect that needs the newest value, and must not start again because of it. */
export function useLatest<T>(value: T) {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** `text`, once the typing has paused. */
export function useDebounced(text: string) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
