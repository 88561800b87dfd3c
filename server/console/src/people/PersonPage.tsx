import type { Person, Photo } from "lintel-api";
import { useState } from "react";
import { useAction, usePaged, useRpc } from "../api/hooks";
import { EventTable } from "../audit/EventTable";
import { useSession } from "../session/session";
import { Button } from "../ui/form";
import { Badge, Card, Facts, Labels, Page, Pager } from "../ui/layout";
import { Empty, Loaded, Notice, Problem } from "../ui/notices";
import { PERSON_STATES } from "../words/states";
import { capital, nameOf } from "../words/text";
import { exportPerson } from "./exportPerson";
import { AddPhoto, AdmitAgain, Edit, Erase, RemovePhoto, Resume, Suspend } from "./personDialogs";
import { mayBeAdmittedAgain } from "./visits";

const DIALOGS = { AddPhoto, AdmitAgain, Edit, Erase, Resume, Suspend };
type Open = (dialog: keyof typeof DIALOGS | Photo) => void;

export function PersonPage({ galleryId, personId }: { galleryId: string; personId: string }) {
  const session = useSession();
  const { api, can, clock } = session;
  const loaded = useRpc("GetPerson", { galleryId, personId }, 10_000);
  // A dialog keeps the person as they were when it opened, so that a later change is noticed.
  const [dialog, setDialog] = useState<{ about: Parameters<Open>[0]; person: Person }>();
  const exporting = useAction();
  const person = loaded.value?.person;
  if (!person) {
    return (
      <Page key="waiting" title="Person" back={["people", "People"]}>
        <Loaded from={loaded}>{() => null}</Loaded>
      </Page>
    );
  }

  const canChange = can.enrolAnybody || (can.enrol && !person.suspension);
  const open: Open = (about) => setDialog({ about, person });
  const Dialog = typeof dialog?.about === "string" && DIALOGS[dialog.about];
  function onClose() {
    setDialog(undefined);
    loaded.reload();
  }

  return (
    <Page
      title="Person"
      back={["people", "People"]}
      heading={
        <>
          <bdi>{nameOf(person)}</bdi> <Badge {...PERSON_STATES[person.state]} />
        </>
      }
      actions={
        <>
          {canChange && (
            <Button onClick={() => open(person.suspension ? "Resume" : "Suspend")}>
              {person.suspension ? "Lift suspension" : "Suspend"}
            </Button>
          )}
          {can.admin && (
            <Button
              unavailable={exporting.busy}
              onClick={() => exporting.run(() => exportPerson(api, galleryId, personId))}
            >
              Export their data
            </Button>
          )}
          {canChange && (
            <Button look="caution" onClick={() => open("Erase")}>
              Erase
            </Button>
          )}
        </>
      }
    >
      <Problem error={loaded.error ?? exporting.error} />
      {person.suspension && (
        <Notice tone="warn">
          Suspended since {clock.describe(person.suspension.time ?? 0)}. No door admits them.{" "}
          {person.suspension.reason && (
            <>
              Reason: <bdi>{person.suspension.reason}</bdi>
            </>
          )}
        </Notice>
      )}
      {mayBeAdmittedAgain(session, person) && (
        <Notice
          tone="info"
          action={<Button onClick={() => open("AdmitAgain")}>Admit again</Button>}
        >
          Their visit has ended. If they are back, they need no new photo.
        </Notice>
      )}
      <div className="split">
        <Card
          title="Details"
          actions={canChange && <Button onClick={() => open("Edit")}>Edit</Button>}
        >
          <PersonFacts person={person} />
        </Card>
        <Photos person={person} open={canChange ? open : undefined} />
      </div>
      {can.readLog && <History key={person.revision} galleryId={galleryId} personId={personId} />}
      {Dialog && <Dialog {...{ galleryId, onClose }} person={dialog.person} />}
      {typeof dialog?.about === "object" && (
        <RemovePhoto {...{ galleryId, onClose }} person={dialog.person} photo={dialog.about} />
      )}
    </Page>
  );
}

function PersonFacts({ person }: { person: Person }) {
  const { clock } = useSession();
  const none = <span className="muted">None</span>;
  return (
    <Facts
      facts={{
        ID: <bdi>{person.personId}</bdi>,
        Cards: person.cards.join(", ") || none,
        Labels: Object.keys(person.labels).length ? <Labels labels={person.labels} /> : none,
        "Access from": person.validFrom && capital(clock.describeStart(person.validFrom)),
        "Access until": person.validUntil
          ? capital(clock.describeEnd(person.validUntil))
          : "No end",
        Added: person.createTime && capital(clock.describe(person.createTime)),
        "Imported lists": person.sources.join(", "),
      }}
    />
  );
}

function Photos({ person, open }: { person: Person; open?: Open }) {
  const { clock } = useSession();
  return (
    <Card
      title="Photos"
      actions={open && <Button onClick={() => open("AddPhoto")}>Add a photo</Button>}
    >
      {person.photos.length === 0 ? (
        <Empty icon="camera" title="No photo yet">
          No door can recognise them without one.
        </Empty>
      ) : (
        <>
          <ul className="rows">
            {person.photos.map((photo, index) => (
              <li key={photo.sha256}>
                <div>
                  Photo {index + 1}
                  <span className="sub">Added {clock.describe(photo.enrollTime ?? 0)}</span>
                </div>
                {open && (
                  <Button
                    look="quiet"
                    label={`Remove photo ${index + 1}`}
                    onClick={() => open(photo)}
                  >
                    Remove
                  </Button>
                )}
              </li>
            ))}
          </ul>
          <p className="hint">
            Lintel keeps only measurements of the face, so there is no picture to show.
          </p>
        </>
      )}
    </Card>
  );
}

function History(filter: { galleryId: string; personId: string }) {
  const page = usePaged("ListAuditEvents", { filter, pageSize: 15 });
  return (
    <Card title="History">
      <Loaded from={page}>
        {({ events }) =>
          events.length ? (
            <EventTable events={events} about={filter.personId} />
          ) : (
            <Empty icon="clock" title="Nothing is in the log" />
          )
        }
      </Loaded>
      <Pager {...page.paging} />
    </Card>
  );
}
