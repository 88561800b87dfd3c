// How long a visitor may stay, within what the desk's token allows.
import type { Person } from "lintel-api";
import { type Day, HOUR_MS, toTimestamp } from "../session/clock";
import type { Session } from "../session/session";

export const VISITOR_LABELS = { visitor: "yes" };

// The server measures the limit by its own clock, which ours follows only roughly.
const CLOCK_MARGIN_MS = 30_000;

export type Stay = { length: "today" | "two hours" | "longer"; lastDay: Day };

export function latestEnd({ token, clock }: Session) {
  if (!token.maxValidity) return Number.POSITIVE_INFINITY;
  const limit = Number.parseFloat(token.maxValidity) * 1000;
  return clock.now() + limit - Math.min(CLOCK_MARGIN_MS, limit / 2);
}

export function endOfStay(session: Session, { length, lastDay }: Stay) {
  const { clock } = session;
  const today = clock.today();
  const wished =
    length === "two hours"
      ? clock.now() + 2 * HOUR_MS
      : clock.endOf((length === "longer" && lastDay) || today);
  return toTimestamp(Math.min(wished, latestEnd(session)));
}

export function isVisitor({ can }: Session, person: Person) {
  return !can.enrolAnybody || person.labels.visitor === VISITOR_LABELS.visitor;
}

export function admitAgain(
  { api }: Session,
  galleryId: string,
  person: Person,
  validUntil: string,
) {
  return api.write("UpdatePerson", {
    galleryId,
    person: { personId: person.personId, validUntil },
    updateMask: "validUntil",
    expectedRevision: person.revision,
  });
}
