import type { GetRefusedFrameResponse, Person, RefusedFrame } from "lintel-api";
import { useEffect, useMemo, useRef, useState } from "react";
import { fromBase64 } from "../api/bytes";
import { useAction, useDebounced, useRpc } from "../api/hooks";
import { FaceBox } from "../camera/Viewfinder";
import { personLink } from "../people/address";
import { useSession } from "../session/session";
import { useBlobUrl } from "../ui/files";
import { Button, Checkbox, TextField } from "../ui/form";
import { Badge, Card } from "../ui/layout";
import { Loaded, Notice, Problem } from "../ui/notices";
import { whyRefused } from "../words/decisions";
import { PERSON_STATES } from "../words/states";
import { nameOf } from "../words/text";

interface Props {
  frame: RefusedFrame;
  onEnrolled: (name: string) => void;
}

export function HeldFrame({ picture, ...props }: Props & { picture: GetRefusedFrameResponse }) {
  const { clock, galleryId } = useSession();
  const { frame } = props;
  const url = useBlobUrl(useMemo(() => fromBase64(picture.jpeg, "image/jpeg"), [picture]));
  const view = useRef<HTMLDivElement>(null);
  // On a narrow screen it lies below the list.
  useEffect(() => {
    view.current?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    <Card
      title={`${clock.timeOfDay(frame.time ?? 0, true)} at ${frame.tokenName}`}
      actions={<span className="hint">Held until {clock.timeOfDay(frame.expireTime ?? 0)}</span>}
    >
      <div className="picture low" ref={view}>
        <img src={url} alt="What the door saw" />
        <FaceBox
          width={picture.width}
          height={picture.height}
          box={picture.face?.box}
          tone="warn"
        />
      </div>
      {frame.enrollable ? (
        <FindMember {...props} />
      ) : (
        <Notice tone="info">
          <strong>{whyRefused(frame)}.</strong>{" "}
          {frame.decision === "DECISION_NOT_PERMITTED" ? (
            <>
              The door knew{" "}
              <a href={personLink(galleryId, frame.personId)}>
                <bdi>{nameOf(frame)}</bdi>
              </a>
              , so another picture would not help.
            </>
          ) : (
            "Such a picture cannot be added. Ask them to try the door again, or add a photo on their page."
          )}
        </Notice>
      )}
    </Card>
  );
}

function FindMember({ frame, onEnrolled }: Props) {
  const { api, galleryId } = useSession();
  const [typed, setTyped] = useState("");
  const query = useDebounced(typed.trim());
  const found = useRpc("ListPeople", query ? { galleryId, query, pageSize: 5 } : null);
  const { busy, error, run } = useAction();
  const [tried, setTried] = useState("");

  const enrol = (person: Person) =>
    run(async () => {
      setTried(query);
      await api
        .write("Enroll", {
          galleryId,
          personId: person.personId,
          refusedEventId: frame.eventId,
          mustExist: true,
          expectedRevision: person.revision,
        })
        .finally(found.reload);
      onEnrolled(nameOf(person));
    });

  return (
    <>
      <TextField
        label="Their card number, name or ID"
        hint="Go by their card or another proof, and check that they are the person in the picture."
        type="search"
        maxLength={80}
        autoFocus
        value={typed}
        onChange={setTyped}
      />
      {tried === query && <Problem error={error} />}
      {query && (
        <Loaded from={found}>
          {({ people, nextPageToken }) => (
            <>
              <ul className="rows" aria-label="Members">
                {people.map((person) => (
                  <Member
                    key={person.personId}
                    person={person}
                    busy={busy}
                    enrol={() => enrol(person)}
                  />
                ))}
              </ul>
              {people.length === 0 && (
                <p className="muted">Nobody fits. A card's number must be whole.</p>
              )}
              {nextPageToken && (
                <p className="hint">More people may fit. Type more to narrow it.</p>
              )}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

function Member({ person, busy, enrol }: { person: Person; busy: boolean; enrol: () => void }) {
  const [proven, setProven] = useState(false);
  const unchecked = person.photos.length === 0;
  return (
    <li>
      <div className="stack tight">
        <p>
          <bdi className="name">{nameOf(person)}</bdi> <Badge {...PERSON_STATES[person.state]} />
          <span className="sub">
            ID <bdi>{person.personId}</bdi> ·{" "}
            {person.cards.length ? `Card ${person.cards.join(", ")}` : "No card"}
          </span>
        </p>
        {unchecked && (
          <Checkbox
            checked={proven}
            onChange={setProven}
            hint="They have no photo yet, so Lintel cannot tell if this is somebody else's face."
          >
            I have seen proof of who they are
          </Checkbox>
        )}
      </div>
      <Button
        look="primary"
        unavailable={busy || (unchecked && !proven)}
        label={`Add the picture to ${nameOf(person)}`}
        onClick={enrol}
      >
        Add the picture
      </Button>
    </li>
  );
}
