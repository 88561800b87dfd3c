// The front desk's page: a name, a look at the camera, and Enter.
import type { Person } from "lintel-api";
import { useState } from "react";
import { randomHex } from "../api/bytes";
import { hasReason } from "../api/errors";
import { useAction, useDebounced, useRpc } from "../api/hooks";
import { PhotoField, Still } from "../camera/PhotoField";
import { encodePhoto, usePhoto } from "../camera/usePhoto";
import { addDays } from "../session/clock";
import { useSession } from "../session/session";
import { Button, Choice, Form, Submit, TextField } from "../ui/form";
import { Badge, Card, Page } from "../ui/layout";
import { Notice, Problem } from "../ui/notices";
import { PERSON_STATES } from "../words/states";
import { nameOf } from "../words/text";
import { personLink } from "./address";
import {
  admitAgain,
  endOfStay,
  latestEnd,
  mayBeAdmittedAgain,
  type Stay,
  VISITOR_LABELS,
} from "./visits";

interface Admitted {
  personId: string;
  displayName: string;
  validUntil: string;
  photo?: Blob;
}

export function VisitorPage() {
  const [admitted, setAdmitted] = useState<Admitted>();
  return (
    <Page
      title="Add a visitor"
      intro="Type their name while they look at the camera. The doors know them at once."
    >
      {admitted ? (
        <Done admitted={admitted} next={() => setAdmitted(undefined)} />
      ) : (
        <VisitorForm onAdmitted={setAdmitted} />
      )}
    </Page>
  );
}

function VisitorForm({ onAdmitted }: { onAdmitted: (admitted: Admitted) => void }) {
  const session = useSession();
  const { api, can, clock, galleryId } = session;
  const [name, setName] = useState("");
  const [card, setCard] = useState("");
  const tomorrow = addDays(clock.today(), 1);
  const [stay, setStay] = useState<Stay>({ length: "today", lastDay: tomorrow });
  const photo = usePhoto(galleryId, true);
  const { busy, error, run } = useAction();

  const cards = card.trim() ? [card.trim()] : [];
  const latest = latestEnd(session);
  const lengths: [Stay["length"], string][] = [
    ["today", "Today"],
    ["two hours", "Two hours"],
  ];
  if (latest >= clock.endOf(tomorrow)) lengths.push(["longer", "Longer"]);

  async function enrol() {
    const taken = await photo.take();
    const visitor = {
      personId: `visitor-${clock.today()}-${randomHex(4)}`,
      displayName: name.trim(),
      validUntil: endOfStay(session, stay),
    };
    await api.write("Enroll", {
      galleryId,
      ...visitor,
      image: await encodePhoto(taken),
      // A confined token gives its own labels, and may give no other.
      labels: can.enrolAnybody ? VISITOR_LABELS : {},
      cards,
    });
    onAdmitted({ ...visitor, photo: taken });
  }

  async function readmit(person: Person) {
    const validUntil = endOfStay(session, stay);
    await admitAgain(session, galleryId, person, validUntil, cards);
    onAdmitted({ ...person, validUntil });
  }

  return (
    <Form className="split" onSubmit={() => run(enrol)}>
      <Card>
        <PhotoField photo={photo} />
      </Card>
      <Card>
        <TextField
          label="Visitor's name"
          required
          pattern=".*\S.*"
          maxLength={80}
          autoFocus
          value={name}
          onChange={setName}
        />
        <EarlierVisitors name={name} readmit={(person) => run(() => readmit(person))} />
        <div>
          <Choice
            label="How long"
            value={stay.length}
            options={lengths}
            onChange={(length) => setStay({ ...stay, length })}
          />
          <p className="hint">
            They can enter until {clock.describeEnd(endOfStay(session, stay))}.
          </p>
        </div>
        {stay.length === "longer" && (
          <TextField
            label="Last day"
            type="date"
            required
            min={clock.today()}
            {...(Number.isFinite(latest) && { max: clock.dayOf(latest) })}
            value={stay.lastDay}
            onChange={(lastDay) => setStay({ ...stay, lastDay })}
          />
        )}
        <TextField
          label="Card number, if they get a card"
          maxLength={64}
          value={card}
          onChange={setCard}
        />
        {hasReason(error, "FACE_ALREADY_ENROLLED") ? (
          <Notice tone="bad">
            Lintel already knows this face. If they have visited before, type the name that they
            gave then, and press “Admit again”. Otherwise ask the security desk.
          </Notice>
        ) : (
          <Problem error={error} />
        )}
        <Submit busy={busy}>
          {photo.source === "camera" ? "Take photo and add visitor" : "Add visitor"}
        </Submit>
        <p className="hint">
          Ask for their consent first. Lintel keeps measurements of the face, and never the photo.
        </p>
      </Card>
    </Form>
  );
}

/** A face can be enrolled only once, so somebody who comes back gets new dates instead. */
function EarlierVisitors({ name, readmit }: { name: string; readmit: (person: Person) => void }) {
  const session = useSession();
  const { can, clock, galleryId } = session;
  const query = useDebounced(name.trim());
  const labels = can.enrolAnybody ? VISITOR_LABELS : {};
  const found = useRpc(
    "ListPeople",
    query.length >= 3 ? { galleryId, query, labels, pageSize: 3 } : null,
  );
  if (!found.value?.people.length) return null;
  return (
    <div className="inset">
      <h2>Been here before?</h2>
      <ul className="rows">
        {found.value.people.map((person) => (
          <li key={person.personId}>
            <div>
              <a href={personLink(galleryId, person.personId)}>
                <bdi>{nameOf(person)}</bdi>
              </a>
              {person.validUntil && (
                <span className="sub">Until {clock.describeEnd(person.validUntil)}</span>
              )}
            </div>
            {mayBeAdmittedAgain(session, person) ? (
              <Button onClick={() => readmit(person)}>Admit again</Button>
            ) : (
              <Badge {...PERSON_STATES[person.state]} />
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Done({ admitted, next }: { admitted: Admitted; next: () => void }) {
  const { clock, galleryId } = useSession();
  return (
    <div className="split">
      {admitted.photo && (
        <Card>
          <Still photo={admitted.photo} />
        </Card>
      )}
      <Card
        focus
        title={
          <>
            <bdi>{nameOf(admitted)}</bdi> can come in
          </>
        }
      >
        <Notice tone="good">
          Their access lasts until {clock.describeEnd(admitted.validUntil)}, and ends by itself.
        </Notice>
        <div className="row">
          <Button look="primary" icon="plus" onClick={next}>
            Add another visitor
          </Button>
          <a className="button" href={personLink(galleryId, admitted.personId)}>
            Open their page
          </a>
        </div>
      </Card>
    </div>
  );
}
