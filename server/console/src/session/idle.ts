// Ends a sign-in that nobody uses. Until then the tab keeps the token, so that a reload keeps it too.
import { useEffect, useState } from "react";
import { useLatest } from "../api/hooks";

export const IDLE_MINUTES = 15;
const IDLE_MS = IDLE_MINUTES * 60_000;
const WARNING_MS = 60_000;
const ACTIVITY = ["pointerdown", "pointermove", "keydown", "wheel"];

// The absolute difference, so that setting the clock back does not lengthen a sign-in.
const since = (time: number) => Math.abs(Date.now() - time);

export function keepSecret(secret: string) {
  sessionStorage.setItem("secret", secret);
  sessionStorage.setItem("used", String(Date.now()));
}

export function forgetSecret() {
  sessionStorage.clear();
}

export function keptSecret() {
  if (since(Number(sessionStorage.getItem("used"))) >= IDLE_MS) forgetSecret();
  return sessionStorage.getItem("secret");
}

/** True during the last minute. It goes by the clock, since timers stop while a laptop sleeps. */
export function useIdleWarning(onIdle: () => void) {
  const [warning, setWarning] = useState(false);
  const latestOnIdle = useLatest(onIdle);
  useEffect(() => {
    let used = Date.now();
    function check() {
      if (since(used) >= IDLE_MS) return latestOnIdle.current();
      sessionStorage.setItem("used", String(used));
      setWarning(since(used) >= IDLE_MS - WARNING_MS);
    }
    function noteActivity() {
      // The touch that wakes a sleeping machine must not revive the sign-in.
      if (since(used) >= IDLE_MS) latestOnIdle.current();
      else used = Date.now();
    }
    const timer = setInterval(check, 1000);
    for (const type of ACTIVITY)
      addEventListener(type, noteActivity, { capture: true, passive: true });
    return () => {
      clearInterval(timer);
      for (const type of ACTIVITY) removeEventListener(type, noteActivity, true);
    };
  }, [latestOnIdle]);
  return warning;
}
