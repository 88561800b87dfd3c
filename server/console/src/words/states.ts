import type { DoorState, PersonState, Role, Token } from "lintel-api";
import { isConfined } from "../session/rights";
import type { Tone } from "./text";

export interface StateWords {
  text: string;
  tone: Tone;
}

export const PERSON_STATES: Record<PersonState, StateWords> = {
  PERSON_STATE_UNSPECIFIED: { text: "Unknown", tone: "plain" },
  PERSON_STATE_ACTIVE: { text: "Active", tone: "good" },
  PERSON_STATE_SUSPENDED: { text: "Suspended", tone: "bad" },
  PERSON_STATE_EXPIRED: { text: "Access ended", tone: "plain" },
  PERSON_STATE_NOT_YET_VALID: { text: "Starts later", tone: "info" },
  PERSON_STATE_NO_PHOTO: { text: "Needs a photo", tone: "warn" },
};

export const DOOR_STATES: Record<DoorState, StateWords> = {
  DOOR_STATE_UNSPECIFIED: { text: "Unknown", tone: "plain" },
  DOOR_STATE_ADMITTING: { text: "Admitting", tone: "good" },
  DOOR_STATE_LOCKED_DOWN: { text: "Locked down", tone: "bad" },
  DOOR_STATE_CLOSED_TODAY: { text: "Closed today", tone: "plain" },
  DOOR_STATE_OUTSIDE_HOURS: { text: "Outside hours", tone: "plain" },
};

const ROLES: Record<Role, string> = {
  ROLE_UNSPECIFIED: "No role",
  ROLE_DOOR: "Door",
  ROLE_ENROLLER: "Enroller",
  ROLE_AUDITOR: "Auditor",
  ROLE_ADMIN: "Admin",
};

export function describeRole(token: Token) {
  return isConfined(token) ? "Reception" : ROLES[token.role];
}
