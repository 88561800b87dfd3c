// What to show to a token. The server enforces these; the console only hides what it would refuse.
import type { Token } from "lintel-api";

export type Rights = ReturnType<typeof rightsOf>;

export function isConfined(token: Token) {
  return Object.keys(token.confinedLabels).length > 0 || token.maxValidity !== undefined;
}

export function rightsOf(token: Token) {
  const admin = token.role === "ROLE_ADMIN";
  const enrol = admin || token.role === "ROLE_ENROLLER";
  const readLog = admin || token.role === "ROLE_AUDITOR";
  const wholeServer = token.galleryIds.length === 0;
  return {
    admin,
    identify: admin || token.role === "ROLE_DOOR",
    readPeople: enrol || readLog,
    enrol,
    /** Not only visitors. */
    enrolAnybody: enrol && !isConfined(token),
    readLog,
    /** Doors and tokens. */
    readServer: readLog && wholeServer,
    manageServer: admin && wholeServer,
  };
}
