// What the audit log's events say.
import type { Action, FieldChange } from "lintel-api";
import type { SiteClock } from "../session/clock";
import { capital, keysOf } from "./text";

export const ACTIONS: Record<Action, string> = {
  ACTION_UNSPECIFIED: "Unknown event",
  ACTION_IDENTIFY: "Face at a door",
  ACTION_VERIFY: "Card and face at a door",
  ACTION_IDENTIFY_STREAM: "Face at a door",
  ACTION_ENROLL: "Enrolled",
  ACTION_UPDATE_PERSON: "Details changed",
  ACTION_DELETE_PERSON: "Erased",
  ACTION_ERASE_EXPIRED: "Erased after their access ended",
  ACTION_EXPORT_PERSON: "Data exported",
  ACTION_ADD_GENERIC: "Training photos added",
  ACTION_DELETE_GENERIC: "Training photos erased",
  ACTION_CREATE_GALLERY: "Gallery created",
  ACTION_UPDATE_GALLERY: "Gallery changed",
  ACTION_DELETE_GALLERY: "Gallery erased",
  ACTION_SWAP_GALLERIES: "Galleries swapped",
  ACTION_CREATE_TOKEN: "Token created",
  ACTION_REVOKE_TOKEN: "Token revoked",
  ACTION_BACKUP: "Backup taken",
  ACTION_RESTORE: "Backup restored",
  ACTION_CONFIRM_RESTORE: "Restore confirmed",
  ACTION_ROTATE_KEY: "Master key changed",
  ACTION_CREATE_PERSON: "Added",
  ACTION_SUSPEND_PERSON: "Suspended",
  ACTION_RESUME_PERSON: "Suspension lifted",
  ACTION_DELETE_PHOTO: "Photo removed",
  ACTION_UPGRADE_GALLERY: "Gallery upgrade",
  ACTION_REFUSE_TOKEN: "Token refused",
  ACTION_CONFIRM_CLOCK: "Clock confirmed",
  ACTION_UPDATE_DOOR: "Door's rules changed",
  ACTION_VIEW_REFUSED_FRAME: "Door's picture viewed",
  ACTION_ENROLL_REFUSED_FRAME: "Door's picture enrolled",
};

export const DECISION_ACTIONS: Action[] = [
  "ACTION_IDENTIFY",
  "ACTION_VERIFY",
  "ACTION_IDENTIFY_STREAM",
];
export const ERASURES: Action[] = [
  "ACTION_DELETE_PERSON",
  "ACTION_ERASE_EXPIRED",
  "ACTION_DELETE_GALLERY",
];
export const STAFF_ACTIONS = keysOf(ACTIONS).filter(
  (action) => !["ACTION_UNSPECIFIED", "ACTION_REFUSE_TOKEN", ...DECISION_ACTIONS].includes(action),
);

export const TOKEN_REFUSALS: Record<string, string> = {
  TOKEN_MISSING: "No token",
  TOKEN_INVALID: "Unknown token",
  TOKEN_REVOKED: "Revoked token",
  TOKEN_EXPIRED: "Expired token",
};

const FIELDS: Record<string, string> = {
  display_name: "Name",
  valid_from: "Access from",
  valid_until: "Access until",
  cards: "Card",
  allow: "Who may pass",
  max_false_accept_rate: "Stranger rate",
  hold_refused_minutes: "Minutes to hold refused pictures",
};

export function describeChange({ field, from, to }: FieldChange, clock: SiteClock) {
  if (field === "photos") return to === undefined ? "Photo removed" : "Photo added";
  if (field === "suspension") return to ? `Reason: ${to}` : "";
  const name = field.startsWith("labels.")
    ? `Label ${field.slice("labels.".length)}`
    : (FIELDS[field] ?? capital(field.replaceAll("_", " ")));
  const show = (value: string) => {
    if (field === "valid_from") return clock.describeStart(value);
    return field === "valid_until" ? clock.describeEnd(value) : value;
  };
  if (to === undefined) return `${name} removed (was ${show(from ?? "")})`;
  return from === undefined ? `${name}: ${show(to)}` : `${name}: ${show(from)} → ${show(to)}`;
}

export function describeChanges(changes: FieldChange[], clock: SiteClock) {
  return changes
    .map((change) => describeChange(change, clock))
    .filter(Boolean)
    .join(" · ");
}
