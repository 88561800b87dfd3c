import { useState } from "react";
import { hasReason } from "../api/errors";
import { useAction } from "../api/hooks";
import { PhotoField } from "../camera/PhotoField";
import { encodePhoto, usePhoto } from "../camera/usePhoto";
import { useSession } from "../session/session";
import { Checkbox, Form, Submit, TextField } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Notice, Problem } from "../ui/notices";
import { personLink } from "./address";
import { DetailsFields, NO_DETAILS, personFrom } from "./DetailsFields";

export function NewPersonPage() {
  const { api, clock, galleryId } = useSession();
  const [id, setId] = useState("");
  const [details, setDetails] = useState(NO_DETAILS);
  const [allowLookalike, setAllowLookalike] = useState(false);
  // The revision that added them. If their photo is then refused, only that is tried again.
  const [addedAt, setAddedAt] = useState<string>();
  const photo = usePhoto(galleryId, false);
  const { busy, error, run } = useAction();

  // Two calls, since Enroll alone would take a known id as a further photo of that person.
  async function add() {
    const person = personFrom(id.trim(), details, clock);
    const { personId } = person;
    const image = photo.source && (await encodePhoto(await photo.take()));
    const expectedRevision =
      addedAt ?? (await api.write("CreatePerson", { galleryId, person })).revision;
    setAddedAt(expectedRevision);
    if (image !== undefined)
      await api.write("Enroll", {
        galleryId,
        personId,
        image,
        allowLookalike,
        mustExist: true,
        expectedRevision,
      });
    location.hash = personLink(galleryId, personId);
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
          <fieldset className="stack" aria-label="Details" disabled={addedAt !== undefined}>
            <TextField
              label="ID"
              hint="Such as their staff number. It cannot be changed later."
              required
              autoFocus
              value={id}
              onChange={setId}
            />
            <DetailsFields details={details} onChange={setDetails} />
          </fieldset>
          <Problem error={error} />
          {addedAt && error !== undefined && (
            <Notice tone="info">
              They have been added without a photo. Try another, or{" "}
              <a href={personLink(galleryId, id.trim())}>open their page</a>.
            </Notice>
          )}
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
            {addedAt && !busy
              ? "Add the photo"
              : photo.source === "camera"
                ? "Take photo and add person"
                : "Add person"}
          </Submit>
        </Card>
      </Form>
    </Page>
  );
}
