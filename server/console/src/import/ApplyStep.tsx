import { useEffect, useReducer } from "react";
import { Button } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice } from "../ui/notices";
import { explain } from "../words/errors";
import { number } from "../words/text";
import type { ImportJob } from "./job";
import { Outcomes } from "./Outcomes";
import type { Progress } from "./run";

export function ApplyStep({ job, startAgain }: { job: ImportJob; startAgain: () => void }) {
  const [, redraw] = useReducer((draws: number) => draws + 1, 0);
  useEffect(() => {
    const timer = setInterval(redraw, 200);
    job.ended.then(() => {
      clearInterval(timer);
      redraw();
    });
    return () => clearInterval(timer);
  }, [job]);

  if (job.running) {
    return (
      <Card key="running" title="Applying the changes" focus>
        <ProgressBar {...job.progress} />
        <p className="muted">You can use other pages meanwhile, but keep this tab open.</p>
        <div className="row end">
          <Button onClick={() => job.stop()}>Stop</Button>
        </div>
      </Card>
    );
  }
  const unfinished = job.error
    ? explain(job.error)
    : job.report.problem &&
      "Too many people would have lost access, so they were left as they are.";
  return (
    <Card key="ended" title={unfinished ? "The import is unfinished" : "The import is done"} focus>
      {unfinished && (
        <Notice tone="bad">{unfinished} Import the same files again to finish it.</Notice>
      )}
      {job.report.problem?.reason !== "CONFIRMATION_NEEDED" && (
        <Outcomes
          roster={job.roster}
          report={job.report}
          galleryId={job.settings.galleryId ?? ""}
        />
      )}
      <div className="row end">
        <Button onClick={startAgain}>Start another import</Button>
      </div>
    </Card>
  );
}

export function ProgressBar({ step, done, total }: Progress) {
  return (
    <label className="stack tight">
      <span>
        {step}
        {total ? `: ${number(done ?? 0)} of ${number(total)} people` : "…"}
      </span>
      <progress max={total || undefined} value={total ? done : undefined} />
    </label>
  );
}
