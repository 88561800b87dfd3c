// How long a visitor may stay, within what the desk's token allows.
import type { Person } from "lintel-api";
import { type Day, HOUR_MS, toTimestamp } from "../session/clock";
import type { Session } from "../session/session";
import { sortedLabels } from "../words/text";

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

/**
 * Whether to offer "Admit again". A new end date would revive all of a person's labels and undo an
 * import's expiry, so it is only for a plain visitor.
 */
export function mayBeAdmittedAgain({ can, token }: Session, person: Person) {
  const visitorLabels = can.enrolAnybody ? VISITOR_LABELS : token.confinedLabels;
  const plain =
    JSON.stringify(sortedLabels(person.labels)) === JSON.stringify(sortedLabels(visitorLabels));
  return (
    can.enrol && person.state === "PERSON_STATE_EXPIRED" && plain && person.sources.length === 0
  );
}

/** Any `cards` replace those of the last visit. */
export function admitAgain(
  { api }: Session,
  galleryId: string,
  person: Person,
  validUntil: string,
  cards: string[] = [],
) {
  return api.write("UpdatePerson", {
    galleryId,
    person: { personId: person.personId, validUntil, cards },
    updateMask: cards.length > 0 ? "validUntil,cards" : "validUntil",
    expectedRevision: person.revision,
  });
}
