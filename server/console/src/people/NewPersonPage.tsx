import { useState } from "react";
import { hasReason } from "../api/errors";
import { useAction } from "../api/hooks";
import { PhotoField } from "../camera/PhotoField";
import { encodePhoto, usePhoto } from "../camera/usePhoto";
import { go } from "../session/route";
import { useSession } from "../session/session";
import { Checkbox, Form, Submit, TextField } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Problem } from "../ui/notices";
import { DetailsFields, NO_DETAILS, personFrom } from "./DetailsFields";

export function NewPersonPage() {
  const { api, clock, galleryId } = useSession();
  const [id, setId] = useState("");
  const [details, setDetails] = useState(NO_DETAILS);
  const [allowLookalike, setAllowLookalike] = useState(false);
  const photo = usePhoto(galleryId, false);
  const { busy, error, run } = useAction();

  async function add() {
    const person = personFrom(id.trim(), details, clock);
    // Enroll would take a known id as a further photo, and replace that person's details.
    const holder = await api
      .call("GetPerson", { galleryId, personId: person.personId })
      .catch((failure) => {
        if (!hasReason(failure, "PERSON_NOT_FOUND")) throw failure;
      });
    if (holder)
      throw new Error(
        "Somebody already has this ID. Find them under People, or choose another ID.",
      );
    if (photo.source) {
      await api.write("Enroll", {
        galleryId,
        ...person,
        allowLookalike,
        image: await encodePhoto(await photo.take()),
      });
    } else {
      await api.write("CreatePerson", { galleryId, person });
    }

    go("people", galleryId, person.personId);
  }

  return (
    <Page
      title="Add a person"
      back={["people", "People"]}
      intro="The photo can come later, but no door knows them until it does."
    >
      <Form className="split" onSubmit={() => run(add)}>
        <Card>
          <PhotoField photo={photo} />
        </Card>
        <Card>
          <TextField
            label="ID"
            hint="Such as their staff number. It cannot be changed later."
            required
            autoFocus
            value={id}
            onChange={setId}
          />
          <DetailsFields details={details} onChange={setDetails} />
          <Problem error={error} />
          {(allowLookalike || hasReason(error, "FACE_ALREADY_ENROLLED")) && (
            <Checkbox
              checked={allowLookalike}
              onChange={setAllowLookalike}
              hint="Doors may take one for the other."
            >
              They are two different people, such as twins
            </Checkbox>
          )}
          <Submit busy={busy}>
            {photo.source === "camera" ? "Take photo and add person" : "Add person"}
          </Submit>
        </Card>
      </Form>
    </Page>
  );
}
