import type { Token } from "lintel-api";
import { useState } from "react";
import type { Sent } from "../api/client";
import { VISITOR_LABELS } from "../people/visits";
import { toTimestamp } from "../session/clock";
import { useSession } from "../session/session";
import { Copyable } from "../ui/Copyable";
import { Choice, SelectField, TextField } from "../ui/form";
import { keysOf } from "../words/text";
import { NewTokenDialog, TokenNameField } from "./NewTokenDialog";

type Job = "Reception" | "Enroller" | "Auditor" | "Admin";

const JOBS: Record<Job, { hint: string; token: Sent<Token> }> = {
  Reception: {
    hint: "Adds visitors for up to a day, and sees nobody else.",
    token: { role: "ROLE_ENROLLER", confinedLabels: VISITOR_LABELS, maxValidity: "86400s" },
  },
  Enroller: {
    hint: "Adds, imports, suspends and erases anybody, and helps refused members.",
    token: { role: "ROLE_ENROLLER" },
  },
  Auditor: {
    hint: "Watches the doors, and reads people and the log. Changes nothing.",
    token: { role: "ROLE_AUDITOR" },
  },
  Admin: {
    hint: "Everything, including lockdown, tokens and backups.",
    token: { role: "ROLE_ADMIN" },
  },
};

export function NewStaffTokenDialog({ onClose }: { onClose: () => void }) {
  const { clock, galleries } = useSession();
  const [name, setName] = useState("");
  const [job, setJob] = useState<Job>("Reception");
  const [lastDay, setLastDay] = useState("");
  const [galleryId, setGalleryId] = useState("");
  const token = () => ({
    ...JOBS[job].token,
    name,
    galleryIds: galleryId ? [galleryId] : [],
    expireTime: lastDay ? toTimestamp(clock.endOf(lastDay)) : undefined,
  });
  return (
    <NewTokenDialog
      title="New token"
      verb="Create token"
      token={token}
      onClose={onClose}
      showSecret={(secret, saveButton) => (
        <Copyable what="token" text={secret}>
          {saveButton}
        </Copyable>
      )}
    >
      <TokenNameField example="front-desk" value={name} onChange={setName} />
      <Choice
        label="Role"
        value={job}
        options={keysOf(JOBS).map((key) => [key, key, JOBS[key].hint])}
        onChange={setJob}
      />
      <TextField
        label="Last day"
        hint="Leave it empty for no end."
        type="date"
        min={clock.today()}
        value={lastDay}
        onChange={setLastDay}
      />
      {galleries.length > 1 && (
        <SelectField
          label="Reaches"
          value={galleryId}
          options={[
            ["", "Every gallery"],
            ...galleries.map((one): [string, string] => [one.galleryId, `Only ${one.galleryId}`]),
          ]}
          onChange={setGalleryId}
        />
      )}
    </NewTokenDialog>
  );
}
