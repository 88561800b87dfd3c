import { useEffect, useRef, useState } from "react";
import { useAction } from "../api/hooks";
import { explain } from "../words/errors";
import { Button } from "./form";

/** For a file that takes a while to fetch. `say` tells how far it has come. Leaving the page stops it. */
export function DownloadButton(props: {
  save: (signal: AbortSignal, say: (progress: string) => void) => Promise<void>;
  children: string;
}) {
  const { busy, error, run } = useAction();
  const [progress, setProgress] = useState("");
  const abort = useRef(new AbortController());
  useEffect(() => () => abort.current.abort(), []);

  const start = () =>
    run(() => {
      abort.current = new AbortController();
      setProgress("Starting");
      return props.save(abort.current.signal, setProgress);
    });

  return (
    <div className="row">
      <Button
        icon={busy ? "cross" : "download"}
        onClick={busy ? () => abort.current.abort() : start}
      >
        {busy ? "Stop" : props.children}
      </Button>
      {busy && <span className="muted">{progress}…</span>}
      {error !== undefined && (
        <span role="alert" className="failure">
          Nothing was saved. {!abort.current.signal.aborted && explain(error)}
        </span>
      )}
    </div>
  );
}
