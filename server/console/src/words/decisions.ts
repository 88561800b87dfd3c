// Every decision and reason in plain words. A new value in the protos does not compile without them.
import type { Decision, LivenessCheck, Reason } from "lintel-api";
import { keysOf } from "./text";

const DECISIONS: Record<Decision, string> = {
  DECISION_UNSPECIFIED: "Not decided",
  DECISION_MATCH: "Admitted",
  DECISION_NO_MATCH: "Not recognised",
  DECISION_AMBIGUOUS: "Looks like two people",
  DECISION_NO_FACE: "No face in the picture",
  DECISION_MULTIPLE_FACES: "Several faces at once",
  DECISION_LOW_QUALITY: "Poor picture",
  DECISION_NOT_LIVE: "Not a live face",
  DECISION_NOT_PERMITTED: "Not allowed here",
};

export const REASONS: Record<Reason, string> = {
  REASON_UNSPECIFIED: "No reason given",
  REASON_NO_FACE: "No face in the picture",
  REASON_MULTIPLE_FACES: "Several faces at once",
  REASON_FACE_TOO_SMALL: "Too far from the camera",
  REASON_BLURRED: "Blurred picture",
  REASON_TOO_DARK: "Too dark",
  REASON_TURNED: "Face turned away",
  REASON_COVERED: "Face covered",
  REASON_FLAT_IMAGE: "Blank picture",
  REASON_SPOOF_SUSPECTED: "Looks like a printed photo",
  REASON_GREY_IMAGE: "Picture has no colour",
  REASON_TIGHT_CROP: "Too close to the camera",
  REASON_UNKNOWN_FACE: "Not recognised",
  REASON_TOO_CLOSE_TO_CALL: "Looks like two people",
  REASON_GALLERY_TOO_SMALL: "Too few people enrolled",
  REASON_LABEL_MISSING: "Not allowed at this door",
  REASON_NOT_YET_VALID: "Access has not begun",
  REASON_EXPIRED: "Access has ended",
  REASON_NOT_THE_CLAIMED_PERSON: "Face does not fit the card",
  REASON_APPROACH_TOO_BRIEF: "Left too soon",
  REASON_CUT_OFF: "Face partly out of view",
  REASON_TOO_BRIGHT: "Too bright",
  REASON_WRONG_COLOURS: "Camera's colours are wrong",
  REASON_STRETCHED: "Picture is stretched",
  REASON_PAUSED: "Paused after five failed tries",
  REASON_NOT_A_PHOTO: "A drawing, not a photo",
  REASON_HEAVY_GLASSES: "Thick glasses",
  REASON_SUSPENDED: "Suspended",
  REASON_LOCKED_DOWN: "Door is locked down",
  REASON_CLOSED_TODAY: "Door is closed today",
  REASON_OUTSIDE_HOURS: "Outside the door's hours",
};

export const LIVENESS: Record<LivenessCheck, string> = {
  LIVENESS_CHECK_UNSPECIFIED: "Not checked",
  LIVENESS_CHECK_PASSED: "A live face",
  LIVENESS_CHECK_FAILED: "Not a live face",
  LIVENESS_CHECK_OFF: "Not checked in this gallery",
  LIVENESS_CHECK_EXEMPT: "Not checked at this door",
  LIVENESS_CHECK_NOT_POSSIBLE: "Could not be checked",
};

export const ALL_DECISIONS = keysOf(DECISIONS).filter((one) => one !== "DECISION_UNSPECIFIED");

export function whyRefused({ decision, reason }: { decision: Decision; reason: Reason }) {
  return reason === "REASON_UNSPECIFIED" ? DECISIONS[decision] : REASONS[reason];
}
