import { useState } from "react";
import { useLoad } from "../api/hooks";
import { Button, Checkbox } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Problem } from "../ui/notices";
import { ProgressBar } from "./ApplyStep";
import type { Files } from "./files";
import { Outcomes } from "./Outcomes";
import { type Progress, preview, type Roster, readRoster, type Settings } from "./run";
import { type SheetChoices, sheetRequest } from "./sheet";

export function PreviewStep(props: {
  files: () => Files;
  choices: SheetChoices;
  settings: Settings;
  back: () => void;
  apply: (roster: Roster, settings: Settings) => void;
}) {
  const [progress, onProgress] = useState<Progress>({ step: "Starting" });
  // What was agreed to holds for this preview only. Each change shows a new one.
  const [agreed, setAgreed] = useState({ force: false, confirm: false });
  const settings = { ...props.settings, ...agreed };

  const reading = useLoad("roster", async (api, signal) => {
    const files = props.files();
    return readRoster({ api, signal, onProgress }, await sheetRequest(files, props.choices), files);
  });
  const roster = reading.value;
  const previewing = useLoad(roster ? JSON.stringify(settings) : null, (api, signal) =>
    preview({ api, signal, onProgress }, roster as Roster, settings),
  );
  const report = previewing.value;
  const failed = reading.error ? reading : previewing;

  const tooMany = report?.problem?.reason === "TOO_MANY_EXPIRIES";
  const runUnconfirmed = report?.problem?.reason === "CONFIRMATION_NEEDED";
  const unconfirmed =
    runUnconfirmed ||
    [...(report?.outcomes.values() ?? [])].some(
      ({ problem }) => problem?.reason === "CONFIRMATION_NEEDED",
    );

  return (
    <Card title="What would change" focus>
      <Problem error={failed.error} retry={failed.reload} />
      {(tooMany || agreed.force) && (
        <Notice tone="warn">
          <p>
            An unusual number of people would lose access, as if the file were cut off. They are
            left as they are, unless you agree.
          </p>
          <Checkbox checked={agreed.force} onChange={(force) => setAgreed({ ...agreed, force })}>
            So many have really left
          </Checkbox>
        </Notice>
      )}
      {(unconfirmed || agreed.confirm) && (
        <Notice tone="warn">
          <p>This list may let in somebody who was kept out by hand, so it needs your word.</p>
          <Checkbox
            checked={agreed.confirm}
            onChange={(confirm) => setAgreed({ ...agreed, confirm })}
          >
            I have read the preview, and everybody in it may come in
          </Checkbox>
        </Notice>
      )}
      {!report && !failed.error && <ProgressBar {...progress} />}
      {roster && report && (
        <Outcomes roster={roster} report={report} galleryId={settings.galleryId ?? ""} isPreview />
      )}
      <div className="row end">
        <Button onClick={props.back}>Back</Button>
        <Button
          look="primary"
          unavailable={!report || runUnconfirmed}
          onClick={() => roster && props.apply(roster, settings)}
        >
          Apply these changes
        </Button>
      </div>
    </Card>
  );
}
