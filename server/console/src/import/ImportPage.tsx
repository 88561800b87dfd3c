import { useState } from "react";
import { useSession } from "../session/session";
import { Page } from "../ui/layout";
import { Notice } from "../ui/notices";
import { ApplyStep } from "./ApplyStep";
import { ColumnsStep } from "./ColumnsStep";
import { FilesStep } from "./FilesStep";
import { type Files, insideTopFolder } from "./files";
import { dropImportJob, ImportJob, importJobOf } from "./job";
import { PreviewStep } from "./PreviewStep";
import type { Settings } from "./run";
import { choicesFor } from "./sheet";

const STEPS = ["Files", "Columns", "Preview", "Apply"] as const;

export function ImportPage() {
  const { api, token, galleryId } = useSession();
  const [job, setJob] = useState(importJobOf(token));
  const [chosenStep, setStep] = useState<(typeof STEPS)[number]>("Files");
  const [files, setFiles] = useState<Files>(new Map());
  const [choices, setChoices] = useState(choicesFor(""));
  const [settings, setSettings] = useState<Settings>({ galleryId, source: "", sync: false });
  const step = job ? "Apply" : chosenStep;
  const given = () => (choices.sheetName ? files : insideTopFolder(files));

  function startAgain() {
    dropImportJob(token);
    setJob(undefined);
    setFiles(new Map());
    setChoices(choicesFor(""));
    setStep("Files");
  }

  if (!isSecureContext) {
    return (
      <Page title="Import">
        <Notice tone="warn">
          The browser can compare photos only on a secure page. Open the console by an address that
          begins with https://, or as localhost on the server itself.
        </Notice>
      </Page>
    );
  }

  return (
    <Page
      title="Import"
      intro="Bring Lintel in line with your staff list. Nothing changes until you have seen the preview and agreed."
    >
      <ol className="stepper" aria-label="Steps">
        {STEPS.map((name) => (
          <li key={name} aria-current={name === step ? "step" : undefined}>
            {name}
          </li>
        ))}
      </ol>
      {step === "Files" && (
        <FilesStep
          {...{ files, setFiles, settings, setSettings }}
          sheetName={choices.sheetName}
          setSheetName={(name) => setChoices(choicesFor(name))}
          next={() => setStep(choices.sheetName ? "Columns" : "Preview")}
        />
      )}
      {step === "Columns" && (
        <ColumnsStep
          {...{ files, choices, setChoices }}
          back={() => setStep("Files")}
          next={() => setStep("Preview")}
        />
      )}
      {step === "Preview" && (
        <PreviewStep
          files={given}
          {...{ choices, settings }}
          back={() => setStep(choices.sheetName ? "Columns" : "Files")}
          apply={(roster, agreed) => setJob(new ImportJob({ api, token }, roster, agreed))}
        />
      )}
      {job && <ApplyStep job={job} startAgain={startAgain} />}
    </Page>
  );
}
