import { hasReason } from "../api/errors";
import { EventPerson } from "../audit/EventTable";
import { useSession } from "../session/session";
import { Icon } from "../ui/Icon";
import { Badge, Card } from "../ui/layout";
import { Empty, Notice, Waiting } from "../ui/notices";
import { whyRefused } from "../words/decisions";
import { explain } from "../words/errors";
import { useLiveDecisions } from "./useLiveDecisions";

export function LiveDecisions() {
  const { clock } = useSession();
  const { events, error, live, cutOff } = useLiveDecisions();
  const badge = cutOff ? (
    <Badge text="Cut off" tone="bad" />
  ) : (
    live && <Badge text="Live" tone="good" />
  );
  return (
    <Card title="At the doors now" actions={badge}>
      {cutOff && (
        <Notice tone="warn">
          New decisions are not arriving. The list will catch up by itself.{" "}
          {error !== undefined && !hasReason(error, "UNREACHABLE") && explain(error)}
        </Notice>
      )}
      {!events && !cutOff && <Waiting />}
      {events?.length === 0 && (
        <Empty icon="door" title="Nobody has come to a door yet">
          Each decision appears here as it is made.
        </Empty>
      )}
      <ul className="rows feed" aria-label="Latest decisions">
        {events?.map((event) => {
          const admitted = event.decision === "DECISION_MATCH";
          const time = event.time ?? 0;
          return (
            <li key={event.eventId}>
              <span className={`mark ${admitted ? "good" : "bad"}`}>
                <Icon name={admitted ? "check" : "cross"} />
              </span>
              <div>
                <EventPerson event={event} />
                <span className="sub">
                  {admitted ? "Admitted" : `Refused: ${whyRefused(event)}`}
                </span>
              </div>
              <div className="aside">
                {event.tokenName}
                <span className="sub">
                  {clock.dayOf(time) === clock.today()
                    ? clock.timeOfDay(time, true)
                    : clock.describe(time)}
                </span>
              </div>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
