import type { Door } from "lintel-api";
import { useState } from "react";
import { useRpc } from "../api/hooks";
import { toTimestamp } from "../session/clock";
import { link } from "../session/route";
import { useSession } from "../session/session";
import { Button, TextField } from "../ui/form";
import { Badge, Card, Figure, NotShown, Page } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/notices";
import { DOOR_STATES } from "../words/states";
import { count, number } from "../words/text";
import { describeAllowed, describeContact, describeHours, useDoors } from "./doors";
import { LiveDecisions } from "./LiveDecisions";
import { LockdownDialog } from "./LockdownDialog";
import { NewDoorDialog } from "./NewDoorDialog";

const DOORS_SHOWN = 20;

export function DoorsPage() {
  const { can, clock, token, refresh } = useSession();
  const doors = useDoors(5000);
  const startTime = toTimestamp(clock.startOf(clock.today()));
  const summary = useRpc("SummarizeAuditEvents", { startTime }, 5000).value;
  const [dialog, open] = useState<"new" | "lock" | "reopen">();
  const all = doors.value ?? [];
  const locked = all.filter((door) => door.rules?.lockdown).length;
  const admitting = all.filter((door) => door.state === "DOOR_STATE_ADMITTING").length;

  function close() {
    open(undefined);
    doors.reload();
    refresh();
  }

  return (
    <Page
      title="Doors"
      actions={
        can.manageServer && (
          <>
            <Button icon="plus" onClick={() => open("new")}>
              Add a door
            </Button>
            <Button look="caution" icon="lock" onClick={() => open("lock")}>
              Lock down all doors
            </Button>
          </>
        )
      }
    >
      {(locked > 0 || token.rules?.lockdown) && (
        <Notice
          tone="bad"
          action={
            can.manageServer && <Button onClick={() => open("reopen")}>Reopen all doors</Button>
          }
        >
          <strong>Lockdown.</strong>{" "}
          {locked === 0
            ? "It still holds for terminals that use an admin's token."
            : `Nobody is admitted at ${locked === all.length ? "any door" : count(locked, "door")}.`}
        </Notice>
      )}
      <div className="figures">
        <Figure
          value={summary ? number(summary.total?.admitted ?? 0) : "–"}
          label="admitted today"
        />
        <Figure value={summary ? number(summary.total?.refused ?? 0) : "–"} label="refused today" />
        {can.readServer && (
          <Figure
            value={doors.value ? `${number(admitting)} of ${number(all.length)}` : "–"}
            label="doors admitting"
          />
        )}
      </div>
      <div className={can.readServer ? "split" : undefined}>
        <LiveDecisions />
        {can.readServer && (
          <Card title="Your doors">
            <Loaded from={doors}>{(value) => <DoorList doors={value} />}</Loaded>
          </Card>
        )}
      </div>
      {dialog === "new" && <NewDoorDialog onClose={close} />}
      {dialog && dialog !== "new" && (
        <LockdownDialog lockdown={dialog === "lock"} onClose={close} />
      )}
    </Page>
  );
}

function DoorList({ doors }: { doors: Door[] }) {
  const { can, clock } = useSession();
  const [query, setQuery] = useState("");
  if (doors.length === 0) {
    return (
      <Empty icon="key" title="No doors yet">
        {can.manageServer
          ? "Press “Add a door” to connect your first camera."
          : "An admin can add one."}
      </Empty>
    );
  }
  const found = doors.filter(({ name }) => name.toLowerCase().includes(query.trim().toLowerCase()));
  return (
    <>
      {doors.length > DOORS_SHOWN && (
        <TextField label="Find a door" type="search" value={query} onChange={setQuery} />
      )}
      <ul className="rows" aria-label="Doors">
        {found
          .sort((a, b) => Number(b.rules?.lockdown) - Number(a.rules?.lockdown))
          .slice(0, DOORS_SHOWN)
          .map((door) => (
            <li key={door.name}>
              <div>
                <a className="name" href={link("doors", door.name)}>
                  {door.name}
                </a>
                <span className="sub">
                  {door.rules && `${describeAllowed(door.rules)} · ${describeHours(door.rules)}`}
                </span>
                <span className="sub">{describeContact(door, clock)}</span>
              </div>
              <Badge {...DOOR_STATES[door.state]} />
            </li>
          ))}
      </ul>
      <NotShown total={found.length} shown={DOORS_SHOWN} />
    </>
  );
}
