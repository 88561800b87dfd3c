// The plots that show a bad camera, or a member who is often refused.
import type { DecisionCounts, DoorCounts, HourCounts, RefusedPerson } from "lintel-api";
import { hasReason } from "../api/errors";
import { useRpc } from "../api/hooks";
import { personLink } from "../people/address";
import { addDays, DAY_MS, describeDayBriefly, toMs } from "../session/clock";
import { useSession } from "../session/session";
import { Badge, Card, Figure, Table } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/notices";
import { REASONS } from "../words/decisions";
import { nameOf, number, percent } from "../words/text";
import { daysOf, type Query, rangeOf } from "./filter";
import { Bar, ColumnPlot, type Tally } from "./plots";

const MAX_DAYS = 91;
const DOORS_SHOWN = 10;

type ShowRefusals = (changes: Partial<Query>) => void;

const tallyOf = (counts?: DecisionCounts): Tally => ({
  admitted: Number(counts?.admitted ?? 0),
  refused: Number(counts?.refused ?? 0),
});
const sumOf = ({ admitted, refused }: Tally) => admitted + refused;
const refusedShare = (tally: Tally) => tally.refused / (sumOf(tally) || 1);

export function Overview({ query, showRefusals }: { query: Query; showRefusals: ShowRefusals }) {
  const { clock } = useSession();
  const [first, last] = daysOf(query, clock);
  const dayCount = (toMs(last) - toMs(first)) / DAY_MS + 1;
  const summary = useRpc(
    "SummarizeAuditEvents",
    dayCount <= MAX_DAYS ? rangeOf(query, clock) : null,
  );
  if (dayCount > MAX_DAYS)
    return (
      <Notice tone="info">
        The plots cover at most {MAX_DAYS} days. Choose fewer, or see the events.
      </Notice>
    );

  const nothing = (
    <Card>
      <Empty icon="chart" title="No decisions in this time">
        The plots appear once people have come to a door.
      </Empty>
    </Card>
  );
  if (hasReason(summary.error, "TOKEN_NOT_FOUND")) return nothing;
  const days = Array.from({ length: dayCount }, (_, index) =>
    describeDayBriefly(addDays(first, index)),
  );
  const clockHours = Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`);

  return (
    <Loaded from={summary}>
      {({ total, doors, hours, oftenRefused }) => {
        const all = tallyOf(total);
        if (!total || sumOf(all) === 0) return nothing;
        // In a zone such as India's, the first hour of UTC begins on the day before.
        const dayOf = (time: string) =>
          describeDayBriefly([first, clock.dayOf(time)].sort()[1] ?? first);
        return (
          <>
            <div className="figures">
              <Figure value={number(all.admitted)} label="admitted" />
              <Figure value={number(all.refused)} label="refused" />
              <Figure value={percent(refusedShare(all))} label="of tries were refused" />
            </div>
            <div className={dayCount > 1 ? "split" : undefined}>
              {dayCount > 1 && (
                <ColumnPlot title="By day" unit="Day" columns={binned(days, hours, dayOf)} />
              )}
              <ColumnPlot
                title="By hour of the day"
                unit="Hour"
                columns={binned(
                  clockHours,
                  hours,
                  (time) => `${clock.timeOfDay(time).slice(0, 2)}:00`,
                )}
              />
            </div>
            <ByDoor doors={doors} all={all} showRefusals={showRefusals} />
            <div className="split">
              <ByReason total={total} showRefusals={showRefusals} />
              <OftenRefused people={oftenRefused} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function binned(labels: string[], hours: HourCounts[], labelOf: (time: string) => string) {
  const bins = new Map(labels.map((label) => [label, { label, admitted: 0, refused: 0 }]));
  for (const { startTime = "", counts } of hours) {
    const bin = bins.get(labelOf(startTime));
    if (!bin) continue;
    bin.admitted += tallyOf(counts).admitted;
    bin.refused += tallyOf(counts).refused;
  }
  return [...bins.values()];
}

/** Whether a door refuses twice the share that the other doors do, on enough tries to tell. */
function standsOut(door: Tally, all: Tally) {
  const others = { admitted: all.admitted - door.admitted, refused: all.refused - door.refused };
  return (
    door.refused >= 10 && sumOf(others) >= 10 && refusedShare(door) >= 2 * refusedShare(others)
  );
}

function ByDoor({
  doors,
  all,
  showRefusals,
}: {
  doors: DoorCounts[];
  all: Tally;
  showRefusals: ShowRefusals;
}) {
  const rows = doors
    .map(({ tokenName, counts }) => ({
      tokenName,
      ...tallyOf(counts),
      reason: counts?.reasons[0]?.reason,
    }))
    .sort((a, b) => Number(standsOut(b, all)) - Number(standsOut(a, all)) || b.refused - a.refused)
    .slice(0, DOORS_SHOWN);
  const most = Math.max(...rows.map(sumOf));
  return (
    <Card title="By door">
      <Table
        label="By door"
        columns={["Door", "_Plot", "#Admitted", "#Refused", "#Share", "Commonest reason"]}
      >
        {rows.map((row) => (
          <tr key={row.tokenName}>
            <th scope="row">
              <button
                type="button"
                className="link"
                title="Show its refusals"
                onClick={() => showRefusals({ tokenName: row.tokenName })}
              >
                {row.tokenName}
              </button>
            </th>
            <td className="bar-cell">
              <Bar {...row} most={most} />
            </td>
            <td className="number">{number(row.admitted)}</td>
            <td className="number">{number(row.refused)}</td>
            <td className="number">{percent(refusedShare(row))}</td>
            <td>
              {row.reason && REASONS[row.reason]}{" "}
              {standsOut(row, all) && <Badge text="Check this door" tone="warn" />}
            </td>
          </tr>
        ))}
      </Table>
      {doors.length > DOORS_SHOWN && (
        <p className="hint">
          These {DOORS_SHOWN} of {number(doors.length)} doors refuse most. Type another's name above
          to see it.
        </p>
      )}
    </Card>
  );
}

function ByReason({ total, showRefusals }: { total: DecisionCounts; showRefusals: ShowRefusals }) {
  const most = Number(total.reasons[0]?.count);
  return (
    <Card title="Why people were refused">
      {total.reasons.length === 0 ? (
        <Empty icon="check" title="Nobody was refused" />
      ) : (
        <Table label="By reason" columns={["Reason", "_Plot", "#Refused"]}>
          {total.reasons.map(({ reason, count }) => (
            <tr key={reason}>
              <th scope="row">
                <button
                  type="button"
                  className="link"
                  title="Show these refusals"
                  onClick={() => showRefusals({ reason })}
                >
                  {REASONS[reason]}
                </button>
              </th>
              <td className="bar-cell">
                <Bar admitted={0} refused={Number(count)} most={most} />
              </td>
              <td className="number">{number(count)}</td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}

function OftenRefused({ people }: { people: RefusedPerson[] }) {
  return (
    <Card title="Members who are often not recognised">
      {people.length === 0 ? (
        <Empty icon="check" title="Nobody stands out" />
      ) : (
        <>
          <Table
            label="Often not recognised"
            columns={["Person", "#Near misses", "#With their card"]}
          >
            {people.map((person) => (
              <tr key={`${person.galleryId}/${person.personId}`}>
                <th scope="row">
                  <a href={personLink(person.galleryId, person.personId)}>
                    <bdi>{nameOf(person)}</bdi>
                  </a>
                </th>
                <td className="number">{number(person.nearMisses)}</td>
                <td className="number">{number(person.failedClaims)}</td>
              </tr>
            ))}
          </Table>
          <p className="hint">
            A new photo usually helps. If they say that it was not them, somebody else is trying.
          </p>
        </>
      )}
    </Card>
  );
}
