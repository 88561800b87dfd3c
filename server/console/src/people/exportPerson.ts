import type { ExportPersonResponse } from "lintel-api";
import type { Api } from "../api/client";
import { saveFile } from "../ui/files";

/** Saves all that is held about a person, as one message. */
export async function exportPerson(api: Api, galleryId: string, personId: string) {
  const parts: ExportPersonResponse[] = [];
  for await (const part of api.stream("ExportPerson", { galleryId, personId })) parts.push(part);
  const whole: ExportPersonResponse = {
    person: parts[0]?.person,
    templates: parts.flatMap((part) => part.templates),
    upgradeTemplates: parts.flatMap((part) => part.upgradeTemplates),
    imported: Object.fromEntries(parts.flatMap((part) => Object.entries(part.imported))),
    removedPhotoSha256s: parts.flatMap((part) => part.removedPhotoSha256s),
    events: parts.flatMap((part) => part.events),
  };
  // The browser's list of downloads outlasts an erasure, so the file's name has no id.
  saveFile("lintel-person.json", [JSON.stringify(whole, null, 2)], "application/json");
}
