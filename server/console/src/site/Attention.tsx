import type { Token } from "lintel-api";
import { useState } from "react";
import { DAY_MS, toMs } from "../session/clock";
import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";
import { Button } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice } from "../ui/notices";
import { countPeople } from "../words/text";

const EXPIRY_WARNING_MS = 14 * DAY_MS;

export function Attention({ tokens }: { tokens: Token[] }) {
  const { api, can, clock, galleries, info, refresh } = useSession();
  const [dialog, open] = useState<"clock" | "restore">();
  const backupTime = info?.unconfirmedBackupTime;

  const faults = [...(info?.problems ?? []), ...galleries.map(({ problem }) => problem)];
  const warnings = galleries.flatMap(({ galleryId, options, upgrade, rateExtrapolated }) => [
    options?.liveness === "LIVENESS_OFF" &&
      `The gallery “${galleryId}” does not check for a live face, so a printed photo can open its doors.`,
    rateExtrapolated &&
      `The stranger rate of the gallery “${galleryId}” has not been measured at its size and setting.`,
    upgrade &&
      `The upgrade of the gallery “${galleryId}” waits for ${upgrade.lackingCount === "0" ? "an admin to finish it" : `photos of ${countPeople(upgrade.lackingCount)}`}.`,
  ]);
  for (const { name, expireTime, revokeTime } of tokens) {
    const left = toMs(expireTime ?? 0) - clock.now();
    if (expireTime && !revokeTime && left > 0 && left < EXPIRY_WARNING_MS) {
      warnings.push(`The token “${name}” works only until ${clock.describeEnd(expireTime)}.`);
    }
  }
  const notices = (tone: "bad" | "warn", texts: (string | false | undefined)[]) =>
    [...new Set(texts)].flatMap((text) =>
      text ? (
        <Notice key={text} tone={tone}>
          {text}
        </Notice>
      ) : (
        []
      ),
    );
  const all = [...notices("bad", faults), ...notices("warn", warnings)];

  function close() {
    open(undefined);
    refresh();
  }

  return (
    <Card title="What needs attention">
      {all}
      {all.length === 0 && !backupTime && (
        <Notice tone="good">Nothing. The server reports no problems.</Notice>
      )}
      {can.manageServer && (info?.clockSuspect || backupTime) && (
        <div className="row">
          {info?.clockSuspect && <Button onClick={() => open("clock")}>Confirm the clock</Button>}
          {backupTime && <Button onClick={() => open("restore")}>Confirm the restore</Button>}
        </div>
      )}
      {dialog === "clock" && (
        <ActionDialog
          title="Is the server's clock right?"
          verb="It is right"
          dangerous
          action={() => api.write("ConfirmClock", {})}
          onClose={close}
        >
          <p>
            It says <strong>{clock.exact(clock.now()).replace("T", " ")}</strong>. Dates will go by
            it, and what has run out by then will be erased. If it is wrong, set the machine's clock
            instead.
          </p>
        </ActionDialog>
      )}
      {dialog === "restore" && (
        <ActionDialog
          title="Admit people again?"
          verb="Confirm the restore"
          dangerous
          action={() => api.write("ConfirmRestore", {})}
          onClose={close}
        >
          <p>
            The backup is from {clock.describe(backupTime ?? 0)}. Whoever was suspended, erased or
            revoked since then is back. Repeat those changes first.
          </p>
        </ActionDialog>
      )}
    </Card>
  );
}
