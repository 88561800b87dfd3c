import type { DoorRules } from "lintel-api";
import { useState } from "react";
import { usePaged } from "../api/hooks";
import { EventTable } from "../audit/EventTable";
import { describeDay } from "../session/clock";
import { go } from "../session/route";
import { useSession } from "../session/session";
import { RevokeDialog } from "../site/Tokens";
import { Button } from "../ui/form";
import { Badge, Card, Facts, Page, Pager } from "../ui/layout";
import { Empty, Loaded, Problem } from "../ui/notices";
import { DOOR_STATES } from "../words/states";
import { count, percent } from "../words/text";
import { describeAllowed, describeContact, describeHours, useDoors } from "./doors";
import { LockdownDialog } from "./LockdownDialog";
import { RulesDialog } from "./RulesDialog";

export function DoorPage({ name }: { name: string }) {
  const { can, clock } = useSession();
  const doors = useDoors(5000);
  const [dialog, open] = useState<"rules" | "lock" | "reopen" | "remove">();
  const door = doors.value?.find((one) => one.name === name);
  const rules = door?.rules;
  if (!door || !rules) {
    return (
      <Page key="waiting" title="Door" back={["doors", "Doors"]}>
        <Loaded from={doors}>
          {() => (
            <Empty icon="door" title="No door has this name">
              It may have been removed.
            </Empty>
          )}
        </Loaded>
      </Page>
    );
  }

  function close() {
    open(undefined);
    doors.reload();
  }

  return (
    <Page
      title="Door"
      back={["doors", "Doors"]}
      heading={
        <>
          {name} <Badge {...DOOR_STATES[door.state]} />
        </>
      }
      intro={`${describeContact(door, clock)}.`}
      actions={
        can.manageServer && (
          <>
            <Button onClick={() => open("remove")}>Remove door</Button>
            <Button
              look={rules.lockdown ? "primary" : "caution"}
              icon="lock"
              onClick={() => open(rules.lockdown ? "reopen" : "lock")}
            >
              {rules.lockdown ? "Reopen" : "Lock down"}
            </Button>
          </>
        )
      }
    >
      <Problem error={doors.error} />
      <Card
        title="Rules"
        actions={can.manageServer && <Button onClick={() => open("rules")}>Change rules</Button>}
      >
        <Rules rules={rules} />
      </Card>
      <Decisions tokenName={name} />
      {dialog === "rules" && <RulesDialog name={name} rules={rules} onClose={close} />}
      {(dialog === "lock" || dialog === "reopen") && (
        <LockdownDialog name={name} lockdown={dialog === "lock"} onClose={close} />
      )}
      {dialog === "remove" && (
        <RevokeDialog name={name} isDoor onRevoked={() => go("doors")} onClose={close} />
      )}
    </Page>
  );
}

function Rules({ rules }: { rules: DoorRules }) {
  const { clock } = useSession();
  const coming = rules.closedDates.filter((day) => day >= clock.today()).sort();
  const held = rules.holdRefusedMinutes;
  return (
    <Facts
      facts={{
        "Who may pass": describeAllowed(rules),
        Hours: describeHours(rules),
        "Closed on": coming.map(describeDay).join(", ") || "No coming day",
        "Time zone": rules.timeZone || clock.zoneName,
        "Refused pictures": held
          ? `Held for ${count(held, "minute")}, so that the desk can help`
          : "Not held",
        "Smallest face": `${percent(rules.minFaceHeight)} of the picture's height`,
        "Card numbers": rules.revealCards && "Passed on to the panel",
      }}
    />
  );
}

function Decisions({ tokenName }: { tokenName: string }) {
  const page = usePaged("ListAuditEvents", { filter: { tokenName }, pageSize: 15 });
  return (
    <Card title="Latest at this door">
      <Loaded from={page}>
        {({ events }) =>
          events.length ? (
            <EventTable events={events} />
          ) : (
            <Empty icon="clock" title="Nobody has come to it yet" />
          )
        }
      </Loaded>
      <Pager {...page.paging} />
    </Card>
  );
}
