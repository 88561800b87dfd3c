import type { Gallery, GalleryUpgrade } from "lintel-api";
import { useState } from "react";
import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";
import { Button } from "../ui/form";
import { Card, Facts } from "../ui/layout";
import { countPeople, describeDuration, number, percent } from "../words/text";

export function GalleryCard({ gallery }: { gallery: Gallery }) {
  const { galleryId, options, upgrade } = gallery;
  const grace = options?.eraseExpiredAfter;
  return (
    <Card title={`Gallery “${galleryId}”`}>
      <Facts
        facts={{
          People: number(gallery.personCount),
          "Strangers admitted":
            options && `Aims at no more than ${percent(options.maxFalseAcceptRate)} of their tries`,
          "Printed photos": options?.liveness === "LIVENESS_OFF" ? "Not checked for" : "Refused",
          Leavers: grace
            ? `Erased ${describeDuration(grace)} after their access ends`
            : "Kept until somebody erases them",
          "Face model": options?.embedder,
        }}
      />
      {upgrade && <Upgrade gallery={gallery} upgrade={upgrade} />}
      <details>
        <summary>How it decides</summary>
        <p className="muted">{gallery.description}</p>
      </details>
    </Card>
  );
}

function Upgrade({ gallery, upgrade }: { gallery: Gallery; upgrade: GalleryUpgrade }) {
  const { api, can, refresh } = useSession();
  const [finishing, setFinishing] = useState(false);
  const lacking = Number(upgrade.lackingCount);
  const people = Number(gallery.personCount);
  return (
    <div className="inset stack tight">
      <label className="stack tight">
        <strong>Upgrade to the face model {upgrade.embedder}</strong>
        <progress max={people || 1} value={(people || 1) - lacking} />
      </label>
      <p>
        {lacking
          ? `It still needs a photo of ${countPeople(lacking)}. Import the photos again, or find them under People by “Needs a photo for the upgrade”. Doors work as before meanwhile.`
          : "Everybody is ready for the new model."}
      </p>
      {can.admin && lacking === 0 && (
        <div className="row">
          <Button look="primary" onClick={() => setFinishing(true)}>
            Finish the upgrade
          </Button>
        </div>
      )}
      {finishing && (
        <ActionDialog
          title="Finish the upgrade?"
          verb="Finish"
          action={() =>
            api
              .write("UpgradeGallery", { galleryId: gallery.galleryId, finish: true })
              .then(refresh)
          }
          onClose={() => setFinishing(false)}
        >
          <p>
            Doors switch to the new model at once, and the old measurements are erased. People whose
            access has ended will need a new photo if they come back.
          </p>
        </ActionDialog>
      )}
    </div>
  );
}
