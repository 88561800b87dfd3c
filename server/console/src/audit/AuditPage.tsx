import type { AuditFilter, Reason } from "lintel-api";
import { useState } from "react";
import type { Sent } from "../api/client";
import { hasReason } from "../api/errors";
import { useDebounced, usePaged } from "../api/hooks";
import { useDoors } from "../doors/doors";
import { addDays } from "../session/clock";
import { go, link } from "../session/route";
import { useSession } from "../session/session";
import { DownloadButton } from "../ui/DownloadButton";
import { SelectField, TextField } from "../ui/form";
import { Card, Page, Pager, Tabs } from "../ui/layout";
import { Empty, Loaded } from "../ui/notices";
import { REASONS } from "../words/decisions";
import { count, keysOf } from "../words/text";
import { saveCsv } from "./csv";
import { EventTable } from "./EventTable";
import { filterOf, KINDS, PERIODS, type Query } from "./filter";
import { Overview } from "./Overview";

const EVERYTHING = { kind: "all", reason: "REASON_UNSPECIFIED", personId: "" } as const;

export function AuditPage({ showEvents }: { showEvents: boolean }) {
  const { clock, galleryId } = useSession();
  const [query, setQuery] = useState<Query>({
    period: "week",
    firstDay: addDays(clock.today(), -6),
    lastDay: clock.today(),
    tokenName: "",
    ...EVERYTHING,
  });
  const change = (changes: Partial<Query>) => setQuery({ ...query, ...changes });
  const settled = {
    ...query,
    personId: useDebounced(query.personId.trim()),
    tokenName: useDebounced(query.tokenName.trim()),
  };

  function showRefusals(changes: Partial<Query>) {
    change({ ...EVERYTHING, kind: "refused", ...changes });
    go("audit", "events");
  }

  return (
    <Page title="Audit" intro={`Every decision and every change. Times are in ${clock.zoneName}.`}>
      <Tabs
        tabs={[
          { href: link("audit"), text: "Overview", current: !showEvents },
          { href: link("audit", "events"), text: "Events", current: showEvents },
        ]}
      />
      <Filters query={query} change={change} showEvents={showEvents} />
      {showEvents ? (
        <Events filter={filterOf(settled, clock, galleryId)} />
      ) : (
        <Overview query={settled} showRefusals={showRefusals} />
      )}
    </Page>
  );
}

function Filters({
  query,
  change,
  showEvents,
}: {
  query: Query;
  change: (changes: Partial<Query>) => void;
  showEvents: boolean;
}) {
  const doors = useDoors().value ?? [];
  const reasons = keysOf(REASONS).map((reason): [Reason, string] => [
    reason,
    reason === "REASON_UNSPECIFIED" ? "Any reason" : REASONS[reason],
  ]);
  return (
    <div className="filters">
      <SelectField
        label="When"
        value={query.period}
        options={keysOf(PERIODS).map((key) => [key, PERIODS[key]])}
        onChange={(period) => change({ period })}
      />
      {query.period === "chosen" && (
        <>
          <TextField
            label="First day"
            type="date"
            value={query.firstDay}
            onChange={(firstDay) => change({ firstDay })}
          />
          <TextField
            label="Last day"
            type="date"
            value={query.lastDay}
            onChange={(lastDay) => change({ lastDay })}
          />
        </>
      )}
      <TextField
        label="Door or token"
        type="search"
        placeholder="All"
        list="door-names"
        value={query.tokenName}
        onChange={(tokenName) => change({ tokenName })}
      />
      <datalist id="door-names">
        {doors.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {showEvents && (
        <>
          <SelectField
            label="What"
            value={query.kind}
            options={keysOf(KINDS).map((key) => [key, KINDS[key].text])}
            onChange={(kind) => change({ kind })}
          />
          {query.kind === "refused" && (
            <SelectField
              label="Why"
              value={query.reason}
              options={reasons}
              onChange={(reason) => change({ reason })}
            />
          )}
          <TextField
            label="Person's ID"
            type="search"
            placeholder="Anybody"
            value={query.personId}
            onChange={(personId) => change({ personId })}
          />
        </>
      )}
    </div>
  );
}

function Events({ filter }: { filter: Sent<AuditFilter> }) {
  const session = useSession();
  const page = usePaged("ListAuditEvents", { filter, pageSize: 50 });
  const nothing = (
    <Empty icon="search" title="No event fits">
      Try more days, or fewer filters. A name or an ID must be whole.
    </Empty>
  );
  const unknown = ["PERSON_NOT_FOUND", "TOKEN_NOT_FOUND"].some((reason) =>
    hasReason(page.error, reason),
  );
  return (
    <Card
      title="Events, newest first"
      actions={
        <DownloadButton
          save={(signal, say) =>
            saveCsv(session, filter, signal, (total) => say(count(total, "event")))
          }
        >
          Download as CSV
        </DownloadButton>
      }
    >
      {unknown ? (
        nothing
      ) : (
        <Loaded from={page}>
          {({ events }) => (events.length ? <EventTable events={events} /> : nothing)}
        </Loaded>
      )}
      <Pager {...page.paging} />
    </Card>
  );
}
