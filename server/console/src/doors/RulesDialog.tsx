import type { DoorRules, Zone } from "lintel-api";
import { useState } from "react";
import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";
import { Checkbox, SelectField, TextField } from "../ui/form";
import { type LabelRows, LabelsField, ListField, labelsFrom } from "../ui/lists";
import { changedKeys, count, sortedLabels } from "../words/text";
import { HoursField, type HoursRow, hoursFrom, rowOfHours } from "./HoursField";

const EDGES = ["left", "top", "right", "bottom"] as const;
const asPercent = (share: number) => String(Math.round(share * 1000) / 10);

/** The rules as the form holds them. Lockdown is not among them, so saving never lifts one. */
function draftOf(rules: DoorRules) {
  return {
    allow: rules.allow.map(({ labels }): LabelRows => sortedLabels(labels)),
    hours: rules.hours.map(rowOfHours) as HoursRow[],
    closedDates: rules.closedDates,
    timeZone: rules.timeZone,
    holdRefusedMinutes: String(rules.holdRefusedMinutes),
    minFaceHeight: asPercent(rules.minFaceHeight),
    zone: Object.fromEntries(
      EDGES.map((edge) => [edge, asPercent(rules.zone?.[edge] ?? 0)]),
    ) as Record<keyof Zone, string>,
    revealCards: rules.revealCards,
  };
}
type Draft = ReturnType<typeof draftOf>;

function rulesFrom(draft: Draft) {
  return {
    ...draft,
    allow: draft.allow.map((rows) => ({ labels: labelsFrom(rows) })),
    hours: draft.hours.map(hoursFrom),
    holdRefusedMinutes: Number(draft.holdRefusedMinutes),
    minFaceHeight: Number(draft.minFaceHeight) / 100,
    zone: Object.fromEntries(EDGES.map((edge) => [edge, Number(draft.zone[edge]) / 100])),
  };
}

export function RulesDialog({
  name,
  rules,
  onClose,
}: {
  name: string;
  rules: DoorRules;
  onClose: () => void;
}) {
  const { api, clock } = useSession();
  const [before] = useState(() => draftOf(rules));
  const [draft, setDraft] = useState(before);
  const set =
    <Key extends keyof Draft>(key: Key) =>
    (value: Draft[Key]) =>
      setDraft({ ...draft, [key]: value });

  async function save() {
    // Only what was touched, so that a colleague's change to another rule stands.
    const changed = changedKeys(before, draft);
    if (changed.length === 0) return;
    await api.write("UpdateDoors", {
      names: [name],
      rules: rulesFrom(draft),
      updateMask: changed.join(","),
    });
  }

  const holdMinutes = [...new Set([0, 2, 5, 10, 15, rules.holdRefusedMinutes])].sort(
    (a, b) => a - b,
  );
  const share = { type: "number", step: 0.1, required: true };

  return (
    <ActionDialog title={`Rules of ${name}`} verb="Save rules" action={save} onClose={onClose}>
      <fieldset>
        <legend>Who may pass</legend>
        <p className="hint">
          {draft.allow.length
            ? "People who have all the labels of any one group."
            : "Everybody. Add a group to admit only people with certain labels."}
        </p>
        <ListField<LabelRows>
          noun="group"
          items={draft.allow}
          blank={[["", ""]]}
          most={32}
          onChange={set("allow")}
          row={(rows, change, group) => (
            <fieldset className="inset" aria-label={group}>
              <LabelsField rows={rows} least={1} onChange={change} />
            </fieldset>
          )}
        />
      </fieldset>
      <HoursField rows={draft.hours} onChange={set("hours")} />
      <fieldset>
        <legend>Closed on</legend>
        <ListField
          noun="closed day"
          items={draft.closedDates}
          blank=""
          most={1000}
          onChange={set("closedDates")}
          row={(day, change, label) => (
            <TextField bare required type="date" label={label} value={day} onChange={change} />
          )}
        />
      </fieldset>
      <SelectField
        label="Hold refused pictures"
        hint="So that the desk can help a member who was not recognised. They stay in memory only, and each viewing is in the audit log."
        value={draft.holdRefusedMinutes}
        options={holdMinutes.map((minutes) => [
          String(minutes),
          minutes ? `For ${count(minutes, "minute")}` : "No",
        ])}
        onChange={set("holdRefusedMinutes")}
      />
      <details>
        <summary>Time zone, camera and panel</summary>
        <div className="stack">
          <TextField
            label="Time zone"
            hint={`Such as Europe/Berlin. Empty means ${clock.zoneName}.`}
            value={draft.timeZone}
            onChange={set("timeZone")}
          />
          <TextField
            label="Smallest face, in % of the picture's height"
            {...share}
            min={2}
            max={90}
            value={draft.minFaceHeight}
            onChange={set("minFaceHeight")}
          />
          <fieldset>
            <legend>Where a face must be, in % from the top left corner</legend>
            <div className="pair">
              {EDGES.map((edge) => (
                <TextField
                  key={edge}
                  label={`Its ${edge} edge`}
                  {...share}
                  min={0}
                  max={100}
                  value={draft.zone[edge]}
                  onChange={(text) => set("zone")({ ...draft.zone, [edge]: text })}
                />
              ))}
            </div>
          </fieldset>
          <Checkbox
            checked={draft.revealCards}
            onChange={set("revealCards")}
            hint="For a panel that decides by card."
          >
            Tell the door an admitted person's card numbers
          </Checkbox>
        </div>
      </details>
    </ActionDialog>
  );
}
