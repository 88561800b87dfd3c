// What the audit page's form says, as the API's filter.
import type { AuditFilter, Reason } from "lintel-api";
import type { Sent } from "../api/client";
import { addDays, type Day, type SiteClock, toTimestamp } from "../session/clock";
import { ALL_DECISIONS } from "../words/decisions";
import { STAFF_ACTIONS } from "../words/events";

export const PERIODS = {
  today: "Today",
  week: "The last 7 days",
  month: "The last 30 days",
  chosen: "Choose days…",
};

export const KINDS = {
  all: { text: "Everything", filter: {} },
  admitted: { text: "Admissions", filter: { decisions: ["DECISION_MATCH"] } },
  refused: {
    text: "Refusals",
    filter: { decisions: ALL_DECISIONS.filter((one) => one !== "DECISION_MATCH") },
  },
  staff: { text: "Changes and viewings", filter: { actions: STAFF_ACTIONS } },
  tokens: { text: "Refused tokens", filter: { actions: ["ACTION_REFUSE_TOKEN"] } },
};

export interface Query {
  period: keyof typeof PERIODS;
  firstDay: Day;
  lastDay: Day;
  tokenName: string;
  kind: keyof typeof KINDS;
  reason: Reason;
  personId: string;
}

/** The period's first and last day. A day that is only half typed counts as today. */
export function daysOf({ period, firstDay, lastDay }: Query, clock: SiteClock): [Day, Day] {
  const today = clock.today();
  if (period !== "chosen")
    return [addDays(today, { today: 0, week: -6, month: -29 }[period]), today];
  const [first = today, last = today] = [firstDay, lastDay]
    .map((day) => (/^[2-8]\d{3}-/.test(day) ? day : today))
    .sort();
  return [first, last];
}

export function rangeOf(query: Query, clock: SiteClock) {
  const [first, last] = daysOf(query, clock);
  return {
    startTime: toTimestamp(clock.startOf(first)),
    endTime: toTimestamp(clock.endOf(last)),
    tokenName: query.tokenName,
  };
}

export function filterOf(query: Query, clock: SiteClock, galleryId: string): Sent<AuditFilter> {
  const { kind, reason, personId } = query;
  return {
    ...rangeOf(query, clock),
    ...(KINDS[kind].filter as Sent<AuditFilter>),
    ...(kind === "refused" && reason !== "REASON_UNSPECIFIED" && { reasons: [reason] }),
    ...(personId && { galleryId, personId }),
  };
}
