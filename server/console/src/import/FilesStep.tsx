import { useState } from "react";
import { useAction } from "../api/hooks";
import { Button, Checkbox, FileButton, Form, SelectField, Submit, TextField } from "../ui/form";
import { Icon } from "../ui/Icon";
import { Card, Facts } from "../ui/layout";
import { Problem, Waiting } from "../ui/notices";
import { count } from "../words/text";
import { checkCount, chosenFiles, droppedFiles, type Files, sheetsAmong } from "./files";
import type { Settings } from "./run";

export function FilesStep(props: {
  files: Files;
  setFiles: (files: Files) => void;
  sheetName: string;
  setSheetName: (name: string) => void;
  settings: Settings;
  setSettings: (settings: Settings) => void;
  next: () => void;
}) {
  const { files, sheetName, settings, setSettings } = props;
  const [hovering, setHovering] = useState(false);
  const { busy, error, run } = useAction();
  const sheets = sheetsAmong(files);

  const add = (coming: Promise<Files> | Files) =>
    run(async () => {
      const added = await coming;
      const all = new Map([...files, ...added]);
      checkCount(all);
      const [newSheet] = sheetsAmong(added);
      if (newSheet) props.setSheetName(newSheet);
      props.setFiles(all);
    });

  function clear() {
    props.setFiles(new Map());
    props.setSheetName("");
  }

  return (
    <Card>
      <fieldset
        aria-label="Files to import"
        className={hovering ? "drop hovering" : "drop"}
        onDragOver={() => setHovering(true)}
        onDragLeave={() => setHovering(false)}
        onDrop={({ dataTransfer }) => {
          setHovering(false);
          add(droppedFiles(dataTransfer));
        }}
      >
        <Icon name="upload" />
        <strong>Drop the staff list and its photos here</strong>
        <p className="muted">
          An Excel (.xlsx) or CSV file with an ID for each person. Or only photos, each named by its
          person's ID, like 007.jpg.
        </p>
        <div className="row">
          <FileButton pick="files" onFiles={(chosen) => add(chosenFiles(chosen))}>
            Choose files
          </FileButton>
          <FileButton pick="folder" onFiles={(chosen) => add(chosenFiles(chosen))}>
            Choose a folder
          </FileButton>
        </div>
      </fieldset>
      {busy && <Waiting>Looking through the files…</Waiting>}
      <Problem error={error} />
      {files.size > 0 && (
        <Form className="stack" onSubmit={props.next}>
          <Facts
            facts={{
              List: sheetName || "None, so the photos' names are the IDs",
              "Photos and other files": count(files.size - sheets.length, "file"),
            }}
          />
          {sheets.length > 1 && (
            <SelectField
              label="Which list"
              value={sheetName}
              options={sheets.map((name) => [name, name])}
              onChange={props.setSheetName}
            />
          )}
          <Checkbox
            checked={settings.sync ?? false}
            onChange={(sync) => setSettings({ ...settings, sync })}
            hint="Whoever was on this list before and is missing now loses access. Visitors and people added by hand are not touched."
          >
            This is the whole list
          </Checkbox>
          <TextField
            label="Name of this list, if you keep several"
            hint="Such as cleaners. Use the same name each time, and none for the main staff list."
            pattern="[A-Za-z0-9_.\-]{1,64}"
            value={settings.source}
            onChange={(source) => setSettings({ ...settings, source })}
          />
          <div className="row end">
            <Button onClick={clear}>Remove the files</Button>
            <Submit busy={false}>Continue</Submit>
          </div>
        </Form>
      )}
    </Card>
  );
}
