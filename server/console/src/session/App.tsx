// Signing in and out. All that is known of people lives below <SignedIn>, and goes with it.
import { useCallback, useEffect, useMemo, useState } from "react";
import { Api } from "../api/client";
import { useLatest } from "../api/hooks";
import { timeoutSignal } from "../api/signals";
import { dropImportJob, importJobOf } from "../import/job";
import { forgetPersonLinks } from "../people/address";
import { explain } from "../words/errors";
import { forgetSecret, IDLE_MINUTES, keepSecret, keptSecret, useIdleWarning } from "./idle";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { type CallerState, galleryIdsOf, readCallerState, SessionContext } from "./session";

// A revoked token is noticed within this time, even on a page that asks for nothing.
const CHECK_MS = 10_000;

interface SignInResult {
  api: Api;
  caller: CallerState;
}

export function App() {
  const [current, setCurrent] = useState<SignInResult>();
  const [resuming, setResuming] = useState(() => keptSecret() !== null);
  const [notice, setNotice] = useState("");
  const latest = useLatest(current);

  const signOut = useCallback((why: string) => {
    forgetSecret();
    forgetPersonLinks();
    // The next person begins at their own first page.
    history.replaceState(null, "", "#/");
    setCurrent(undefined);
    setNotice(why);
  }, []);

  const signIn = useCallback(
    async (secret: string) => {
      const api: Api = new Api(secret, (error) => {
        api.close();
        if (latest.current?.api !== api) return;
        dropImportJob(latest.current.caller.token);
        signOut(`You were signed out. ${explain(error)}`);
      });
      const caller = await readCallerState(api);
      keepSecret(secret);
      setCurrent({ api, caller });
    },
    [latest, signOut],
  );

  useEffect(() => {
    const secret = keptSecret();
    if (secret === null) return;
    signIn(secret)
      .catch((error) => signOut(explain(error)))
      .finally(() => setResuming(false));
  }, [signIn, signOut]);

  if (!current) return resuming ? null : <SignIn notice={notice} signIn={signIn} />;
  const { api } = current;
  const { token } = current.caller;

  function onIdle() {
    // An import of thousands of photos outlasts the sign-in. The next sign-in shows its result.
    const job = importJobOf(token);
    const note = job?.running
      ? " The import goes on while this tab stays open. Sign in again to see it."
      : "";
    Promise.resolve(job?.ended).then(() => api.close());
    signOut(`You were signed out after ${IDLE_MINUTES} minutes without use.${note}`);
  }

  function onSignOut() {
    dropImportJob(token);
    api.close();
    signOut("You have signed out.");
  }

  return <SignedIn {...current} onIdle={onIdle} onSignOut={onSignOut} />;
}

function SignedIn(props: SignInResult & { onIdle: () => void; onSignOut: () => void }) {
  const { api } = props;
  const [caller, setCaller] = useState(props.caller);
  const [online, setOnline] = useState(true);
  const [chosenGallery, chooseGallery] = useState("default");
  const idleSoon = useIdleWarning(props.onIdle);

  const refresh = useCallback(async () => {
    try {
      setCaller(await readCallerState(api, timeoutSignal(CHECK_MS)));
      setOnline(true);
    } catch {
      setOnline(false);
    }
  }, [api]);

  useEffect(() => {
    const timer = setInterval(refresh, CHECK_MS);
    return () => clearInterval(timer);
  }, [refresh]);

  const session = useMemo(() => {
    const ids = galleryIdsOf(caller);
    const galleryId = ids.includes(chosenGallery) ? chosenGallery : (ids[0] ?? "");
    return { ...caller, api, galleryId, online, refresh };
  }, [caller, api, chosenGallery, online, refresh]);

  return (
    <SessionContext.Provider value={session}>
      <Shell idleSoon={idleSoon} chooseGallery={chooseGallery} signOut={props.onSignOut} />
    </SessionContext.Provider>
  );
}
