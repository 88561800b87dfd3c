// The latest decisions, kept up to date by the console's one watch of the audit log.
import type { AuditEvent } from "lintel-api";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { pause } from "../api/client";
import { ApiError } from "../api/errors";
import { toMs } from "../session/clock";
import { useSession } from "../session/session";
import { DECISION_ACTIONS, ERASURES } from "../words/events";

const SHOWN = 30;
const RETRY_MS = 2000;

export function useLiveDecisions() {
  const { api, online } = useSession();
  const [events, setEvents] = useState<AuditEvent[]>();
  const [error, setError] = useState<unknown>();
  const [live, setLive] = useState(false);
  const cursor = useRef("");
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);

  useEffect(() => {
    // The server allows few watches, so a hidden tab closes its own. A watch does not notice a dead
    // network, so it is restarted whenever the session's check has failed and recovered.
    if (!visible || !online) return;
    const abort = new AbortController();
    const { signal } = abort;

    async function watch() {
      const filter = { actions: [...DECISION_ACTIONS, ...ERASURES] };
      for await (const news of api.stream(
        "WatchAuditEvents",
        { filter, cursor: cursor.current },
        signal,
      )) {
        // After an erasure, the list must not go on naming that person.
        if (!cursor.current || news.events.some(({ action }) => ERASURES.includes(action))) {
          const request = { filter: { actions: DECISION_ACTIONS }, pageSize: SHOWN };
          setEvents((await api.call("ListAuditEvents", request, signal)).events);
        } else {
          setEvents((shown = []) => newest(shown, news.events));
        }
        cursor.current = news.cursor;
        setLive(true);
        setError(undefined);
      }
    }

    async function keepWatching() {
      while (!signal.aborted) {
        await watch().catch((failure) => {
          if (signal.aborted) return;
          if (failure instanceof ApiError && failure.code === "invalid_argument")
            cursor.current = "";
          setError(failure);
          setLive(false);
        });
        await pause(RETRY_MS);
      }
    }
    keepWatching();
    return () => {
      abort.abort();
      setLive(false);
    };
  }, [api, online, visible]);

  return { events, error, live, cutOff: error !== undefined || !online };
}

/** The first list and the watch overlap, so an event may come twice. */
function newest(shown: AuditEvent[], oldestFirst: AuditEvent[]) {
  const known = new Set(shown.map(({ eventId }) => eventId));
  const fresh = oldestFirst.filter(({ eventId }) => !known.has(eventId)).reverse();
  return [...fresh, ...shown].sort((a, b) => toMs(b.time ?? 0) - toMs(a.time ?? 0)).slice(0, SHOWN);
}

function onVisibilityChange(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}
