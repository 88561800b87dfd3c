import type { AuditEvent } from "lintel-api";
import { personLink } from "../people/address";
import { useSession } from "../session/session";
import { Badge, Table } from "../ui/layout";
import { whyRefused } from "../words/decisions";
import { ACTIONS, describeChanges, TOKEN_REFUSALS } from "../words/events";
import { capital, nameOf } from "../words/text";

/** On a person's own page, `about` leaves out the column that would only repeat their name. */
export function EventTable({ events, about }: { events: AuditEvent[]; about?: string }) {
  const { clock } = useSession();
  return (
    <Table
      label="Events"
      columns={["When", ...(about ? [] : ["About"]), "What happened", "Door or token"]}
    >
      {events.map((event) => (
        <tr key={event.cursor}>
          <td className="unbroken">{capital(clock.describe(event.time ?? 0, true))}</td>
          {!about && (
            <td>
              <EventPerson event={event} />
            </td>
          )}
          <td>
            <Happening event={event} />
          </td>
          <td className="unbroken">
            {event.tokenName || (
              <span className="muted">{event.tokenRefusal ? "Unknown" : "The server"}</span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

/** A near miss and a card are not proof of who stood there, so neither is shown as plain fact. */
export function EventPerson({ event }: { event: AuditEvent }) {
  const linked = (personId: string, name: string) => (
    <a className="name" href={personLink(event.galleryId, personId)}>
      <bdi>{name}</bdi>
    </a>
  );
  if (event.personId && !event.nearMiss) return linked(event.personId, nameOf(event));
  if (event.personId) return <>Somebody like {linked(event.personId, nameOf(event))}</>;
  if (event.claimedPersonId)
    return <>Somebody with the card of {linked(event.claimedPersonId, event.claimedPersonId)}</>;
  if (event.subjectTokenName) return <>{event.subjectTokenName}</>;
  if (event.decision === "DECISION_UNSPECIFIED") {
    return (
      <span className="muted">
        {/PERSON|ENROLL|PHOTO|EXPIRED/.test(event.action)
          ? "An erased person"
          : event.galleryId || "The site"}
      </span>
    );
  }
  const recognised =
    event.decision === "DECISION_MATCH" || event.decision === "DECISION_NOT_PERMITTED";
  return <span className="muted">{recognised ? "An erased person" : "Somebody unknown"}</span>;
}

function Happening({ event }: { event: AuditEvent }) {
  const { clock } = useSession();
  const { decision, tokenRefusal, claimedCard, source } = event;
  const details = [
    describeChanges(event.changes, clock),
    claimedCard && `Card ${claimedCard}`,
    event.nearMiss && "A near miss",
    source && `By the import “${source}”`,
    tokenRefusal &&
      `${TOKEN_REFUSALS[tokenRefusal.reason] ?? "Not allowed"}: ${tokenRefusal.rpc} from ${tokenRefusal.peer}`,
  ];
  return (
    <>
      {decision === "DECISION_UNSPECIFIED" && ACTIONS[event.action]}
      {decision === "DECISION_MATCH" && <Badge text="Admitted" tone="good" />}
      {decision !== "DECISION_UNSPECIFIED" && decision !== "DECISION_MATCH" && (
        <>
          <Badge text="Refused" tone="bad" /> {whyRefused(event)}
        </>
      )}
      <span className="sub">{details.filter(Boolean).join(" · ")}</span>
    </>
  );
}
