import type { IdentifyResponse } from "lintel-api";
import { useState } from "react";
import { useAction } from "../api/hooks";
import { personLink } from "../people/address";
import { useSession } from "../session/session";
import { Button, FileButton } from "../ui/form";
import { Icon } from "../ui/Icon";
import { Card, Facts, Page } from "../ui/layout";
import { Empty, Problem, Waiting } from "../ui/notices";
import { LIVENESS, whyRefused } from "../words/decisions";
import { nameOf } from "../words/text";
import { useCamera } from "./useCamera";
import { encodePhoto } from "./usePhoto";
import { Viewfinder } from "./Viewfinder";

export function TryPage() {
  const { api, galleryId, token } = useSession();
  const camera = useCamera(true);
  const [answer, setAnswer] = useState<IdentifyResponse>();
  const { busy, error, run } = useAction();

  const identify = (file?: Blob) =>
    run(async () => {
      setAnswer(undefined);
      const image = await encodePhoto(file ?? (await camera.capture()).jpeg);
      setAnswer(await api.call("Identify", { galleryId, image }));
    });

  return (
    <Page
      title="Try it"
      intro={`See what a door would decide. It opens nothing, but each try is a real search, and is in the audit log under “${token.name}”.`}
    >
      <div className="split">
        <Card>
          <Viewfinder camera={camera} />
          <div className="row">
            <Button look="primary" unavailable={busy || !camera.playing} onClick={() => identify()}>
              Who is this?
            </Button>
            <FileButton accept="image/*,.heic,.pgm" onFiles={([file]) => file && identify(file)}>
              Try a photo file
            </FileButton>
          </div>
        </Card>
        <Card title="The answer">
          <Problem error={error} />
          <div role="status" className="stack">
            {answer && <Answer answer={answer} />}
          </div>
          {busy && <Waiting>Searching…</Waiting>}
          {!answer && !busy && !error && (
            <Empty icon="help" title="Nothing tried yet">
              Look at the camera, and press “Who is this?”.
            </Empty>
          )}
        </Card>
      </div>
    </Page>
  );
}

function Answer({ answer }: { answer: IdentifyResponse }) {
  const { can, galleryId } = useSession();
  const admitted = answer.decision === "DECISION_MATCH";
  const name = <bdi>{nameOf(answer)}</bdi>;
  const { score, threshold } = answer;
  return (
    <>
      <p className={`verdict ${admitted ? "good" : "bad"}`}>
        <Icon name={admitted ? "check" : "cross"} />
        {admitted ? "Admitted" : `Refused: ${whyRefused(answer)}`}
      </p>
      <Facts
        facts={{
          Person:
            admitted &&
            (can.readPeople ? <a href={personLink(galleryId, answer.personId)}>{name}</a> : name),
          "The door says": answer.prompt,
          "What to do": answer.remedy,
          Liveness: LIVENESS[answer.liveness],
          Likeness:
            score !== undefined && `${score.toFixed(2)}, where ${threshold?.toFixed(2)} is needed`,
        }}
      />
    </>
  );
}
