// The audit log for a spreadsheet, with the columns of `lintel audit --csv`.
import type { AuditEvent, AuditFilter } from "lintel-api";
import type { Sent } from "../api/client";
import { pagesOf } from "../api/hooks";
import type { SiteClock } from "../session/clock";
import type { Session } from "../session/session";
import { saveFile } from "../ui/files";

// The file is put together in the browser's memory.
const MAX_EVENTS = 500_000;

const word = (value: string, prefix: string) =>
  value.endsWith("_UNSPECIFIED")
    ? ""
    : value.slice(prefix.length).toLowerCase().replaceAll("_", "-");

const side = (value?: string) => (value === undefined ? "none" : JSON.stringify(value));

const COLUMNS: Record<
  string,
  (event: AuditEvent, clock: SiteClock) => string | number | undefined
> = {
  time: ({ time = 0 }, clock) => clock.exact(time),
  action: ({ action }) => word(action, "ACTION_"),
  decision: ({ decision }) => word(decision, "DECISION_"),
  by: ({ tokenName }) => tokenName,
  gallery: ({ galleryId }) => galleryId,
  person: ({ nearMiss, personId }) => (nearMiss ? "" : personId),
  "near-miss": ({ nearMiss, personId }) => (nearMiss ? personId : ""),
  name: ({ displayName }) => displayName,
  claimed: ({ claimedPersonId }) => claimedPersonId,
  card: ({ claimedCard }) => claimedCard,
  token: ({ subjectTokenName }) => subjectTokenName,
  reason: ({ reason, tokenRefusal }) => word(reason, "REASON_") || tokenRefusal?.reason,
  score: ({ score }) => score,
  threshold: ({ threshold }) => threshold,
  liveness: ({ liveness }) => word(liveness, "LIVENESS_CHECK_"),
  source: ({ source }) => source,
  rpc: ({ tokenRefusal }) => tokenRefusal?.rpc,
  peer: ({ tokenRefusal }) => tokenRefusal?.peer,
  unrecorded: ({ tokenRefusal }) =>
    tokenRefusal?.unrecorded === "0" ? "" : tokenRefusal?.unrecorded,
  frame: ({ refusedEventId }) => refusedEventId,
  event: ({ eventId }) => eventId,
  changes: ({ changes }) =>
    changes.map(({ field, from, to }) => `${field} ${side(from)} -> ${side(to)}`).join(", "),
};

/** A cell that a spreadsheet would take for a formula begins with an apostrophe. */
function cell(value: string | number | undefined) {
  if (typeof value === "number") return value.toFixed(3);
  if (!value) return "";
  // Where the separator is a semicolon, Excel begins a new cell there, whatever the quotes.
  const text = value
    .replace(/\p{Cc}/gu, " ")
    .split(";")
    .map((part) => (isFormula(part) ? `'${part}` : part))
    .join(";");
  return `"${text.replaceAll('"', '""')}"`;
}

/** Spreadsheets pass over leading blanks and quotes, and some read a wide sign as the plain one. */
function isFormula(text: string) {
  return /^[\s"\p{Cf}\p{M}]*[=+\-@]/u.test(text.normalize("NFKD"));
}

export async function saveCsv(
  { api, clock }: Session,
  filter: Sent<AuditFilter>,
  signal: AbortSignal,
  onCount: (events: number) => void,
) {
  // Excel reads UTF-8 only after a byte-order mark.
  const parts: BlobPart[] = [`\uFEFF${Object.keys(COLUMNS).join(",")}\r\n`];
  const columns = Object.values(COLUMNS);
  let total = 0;
  for await (const { events } of pagesOf(api, "ListAuditEvents", { filter }, signal)) {
    total += events.length;
    if (total > MAX_EVENTS) {
      throw new Error(
        "Over 500,000 events fit. Choose fewer days, or use the command lintel audit --csv.",
      );
    }
    parts.push(
      new Blob(
        events.map((event) => `${columns.map((read) => cell(read(event, clock))).join(",")}\r\n`),
      ),
    );
    onCount(total);
  }
  saveFile(`lintel-audit-${clock.today()}.csv`, parts, "text/csv");
}
