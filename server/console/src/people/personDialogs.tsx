// The changes to one person. Each holds only if the person is still as the page shows them.
import type { Person, Photo } from "lintel-api";
import { useState } from "react";
import { hasReason } from "../api/errors";
import { PhotoField } from "../camera/PhotoField";
import { encodePhoto, usePhoto } from "../camera/usePhoto";
import { go } from "../session/route";
import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";
import { Checkbox, TextField } from "../ui/form";
import { useToast } from "../ui/Toasts";
import { changedKeys, nameOf } from "../words/text";
import { forgetPersonLinks } from "./address";
import { DetailsFields, detailsOf, personFrom } from "./DetailsFields";
import { admitAgain, endOfStay } from "./visits";

interface Props {
  galleryId: string;
  person: Person;
  onClose: () => void;
}

function targetOf({ galleryId, person }: Props) {
  return { galleryId, personId: person.personId, expectedRevision: person.revision };
}

function ask(verb: string, person: Person) {
  return (
    <>
      {verb} <bdi>{nameOf(person)}</bdi>?
    </>
  );
}

export function Edit({ galleryId, person, onClose }: Props) {
  const { api, clock } = useSession();
  const before = detailsOf(person, clock);
  const [details, setDetails] = useState(before);
  async function save() {
    // A date that was not touched keeps its time of day.
    const changed = changedKeys(before, details);
    if (changed.length === 0) return;
    await api.write("UpdatePerson", {
      galleryId,
      person: personFrom(person.personId, details, clock),
      updateMask: changed.join(","),
      expectedRevision: person.revision,
    });
  }
  return (
    <ActionDialog title="Edit details" verb="Save" action={save} onClose={onClose}>
      <DetailsFields details={details} onChange={setDetails} />
    </ActionDialog>
  );
}

export function Suspend(props: Props) {
  const { api, can } = useSession();
  const [reason, setReason] = useState("");
  const suspend = () => api.write("SuspendPerson", { ...targetOf(props), reason });
  return (
    <ActionDialog
      title={ask("Suspend", props.person)}
      verb="Suspend"
      dangerous
      action={suspend}
      onClose={props.onClose}
    >
      <p>
        Every door refuses them at once, until the suspension is lifted.
        {!can.enrolAnybody && " Your token cannot lift it: the security desk can."}
      </p>
      <TextField
        label="Reason"
        hint="Your colleagues see it. Doors never do."
        value={reason}
        onChange={setReason}
      />
    </ActionDialog>
  );
}

export function Resume(props: Props) {
  const { api } = useSession();
  const resume = () => api.write("ResumePerson", targetOf(props));
  return (
    <ActionDialog
      title={ask("Lift the suspension of", props.person)}
      verb="Lift suspension"
      action={resume}
      onClose={props.onClose}
    >
      <p>Doors admit them again, within their dates and labels.</p>
    </ActionDialog>
  );
}

export function AdmitAgain({ galleryId, person, onClose }: Props) {
  const session = useSession();
  const end = endOfStay(session, { length: "today", lastDay: "" });
  return (
    <ActionDialog
      title={ask("Admit", person)}
      verb="Admit again"
      action={() => admitAgain(session, galleryId, person, end)}
      onClose={onClose}
    >
      <p>They can enter until {session.clock.describeEnd(end)}.</p>
    </ActionDialog>
  );
}

export function Erase(props: Props) {
  const { api } = useSession();
  const toast = useToast();
  const [sure, setSure] = useState(false);
  async function erase() {
    try {
      await api.write("DeletePerson", targetOf(props));
      toast("The person has been erased.");
    } catch (error) {
      if (!hasReason(error, "ERASURE_PENDING")) throw error;
      toast("The person has been erased. The server is still clearing its files.");
    }

    forgetPersonLinks();
    go("people");
  }
  return (
    <ActionDialog
      title={ask("Erase", props.person)}
      verb="Erase for good"
      dangerous
      action={erase}
      onClose={props.onClose}
    >
      <p>
        Their face, details and cards are destroyed, and the audit log no longer names them. No
        import brings them back.
      </p>
      <p>To keep somebody out, suspend them instead: an erased face could be enrolled again.</p>
      <Checkbox required checked={sure} onChange={setSure}>
        I understand that this cannot be undone
      </Checkbox>
    </ActionDialog>
  );
}

export function AddPhoto(props: Props) {
  const { api } = useSession();
  const photo = usePhoto(props.galleryId, true);
  const [replace, setReplace] = useState(false);
  async function add() {
    const image = await encodePhoto(await photo.take());
    await api.write("Enroll", { ...targetOf(props), image, replace, mustExist: true });
  }
  const verb = photo.source === "camera" ? "Take photo and add it" : "Add photo";
  return (
    <ActionDialog title="Add a photo" verb={verb} action={add} onClose={props.onClose}>
      <PhotoField photo={photo} />
      {props.person.photos.length > 0 && (
        <Checkbox
          checked={replace}
          onChange={setReplace}
          hint="For when the earlier ones show the wrong person."
        >
          Remove their other photos
        </Checkbox>
      )}
    </ActionDialog>
  );
}

export function RemovePhoto(props: Props & { photo: Photo }) {
  const { api } = useSession();
  const remove = () => api.write("DeletePhoto", { ...targetOf(props), sha256: props.photo.sha256 });
  return (
    <ActionDialog
      title="Remove this photo?"
      verb="Remove photo"
      dangerous
      action={remove}
      onClose={props.onClose}
    >
      <p>
        No import brings it back.
        {props.person.photos.length === 1 &&
          " It is their only one, so no door will recognise them."}
      </p>
    </ActionDialog>
  );
}
