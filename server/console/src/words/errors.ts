// The server words its errors for programmers. These are the ones that a desk meets, in its words.
import { ApiError, hasReason } from "../api/errors";

const PLAIN: Record<string, string> = {
  TOKEN_INVALID: "The server does not know this token. Check that all of it was copied.",
  TOKEN_REVOKED: "This token has been revoked. Ask an admin for a new one.",
  TOKEN_EXPIRED: "This token has expired. Ask an admin for a new one.",
  TOKEN_EXISTS: "A door or a token already has this name. Choose another.",
  PERSON_CHANGED:
    "Somebody else has just changed this person, so nothing was saved. Close this, look at their details, and try again.",
  PERSON_EXISTS: "Somebody already has this ID. Find them under People, or choose another ID.",
  PERSON_NOT_FOUND: "Nobody has this ID. They may have been erased.",
  PERSON_FORBIDDEN: "Your token reaches only visitors, and this person is not one.",
  LABEL_FORBIDDEN:
    "Somebody else has given this visitor more access, so you cannot add to it. Ask the security desk.",
  VALIDITY_TOO_LONG: "Your token cannot admit anybody for that long. Choose an earlier end.",
  CLOCK_SUSPECT:
    "The server is not sure of the time. Ask an admin to confirm its clock, under Site.",
  NOT_THE_SAME_PERSON:
    "This face does not look like the photos that this person already has. Check who they are.",
  FRAME_NOT_HELD: "This picture is no longer held. Ask them to try the door again.",
  NO_FACE: "There is no face in the picture.",
  MULTIPLE_FACES: "There are several faces in the picture. Take one person at a time.",
  FACE_TOO_SMALL: "The face is too small. Take it from closer.",
  IMAGE_EMPTY: "The file is empty. Choose another.",
  IMAGE_DAMAGED: "The picture is damaged. Choose another.",
};

export function explain(error: unknown) {
  // Keeps the server's first sentence, which names the other person if the token may know them.
  if (hasReason(error, "FACE_ALREADY_ENROLLED"))
    return (error as ApiError).message.replace(/ Use that id.*/, "");
  if (error instanceof ApiError) return PLAIN[error.reason] ?? error.message;
  return error instanceof Error ? error.message : String(error);
}
