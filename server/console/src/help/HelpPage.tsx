// A member was refused at a door, and has come to the desk.
import type { GetRefusedFrameResponse, ListRefusedFramesResponse, RefusedFrame } from "lintel-api";
import { useState } from "react";
import { useAction, useRpc } from "../api/hooks";
import { link } from "../session/route";
import { useSession } from "../session/session";
import { Button } from "../ui/form";
import { Card, Page } from "../ui/layout";
import { Empty, Loaded, Notice, Problem } from "../ui/notices";
import { whyRefused } from "../words/decisions";
import { nameOf } from "../words/text";
import { HeldFrame } from "./HeldFrame";

export function HelpPage() {
  const { api, clock, galleryId } = useSession();
  const held = useRpc("ListRefusedFrames", { galleryId }, 3000);
  const [viewed, setViewed] = useState<GetRefusedFrameResponse>();
  const [helped, setHelped] = useState("");
  const viewing = useAction();

  // Each viewing is audited, so a picture is fetched only when somebody asks for it.
  const view = ({ eventId }: RefusedFrame) =>
    viewing.run(async () => {
      setHelped("");
      setViewed(undefined);
      setViewed(await api.call("GetRefusedFrame", { galleryId, eventId }));
    });

  function onEnrolled(name: string) {
    setViewed(undefined);
    setHelped(name);
    held.reload();
  }

  // The picture leaves the screen when the server lets go of it, or cannot say that it has not.
  const stillHeld =
    !held.error && held.value?.frames.some(({ eventId }) => eventId === viewed?.frame?.eventId);

  return (
    <Page
      title="Help a member"
      intro="When a door fails to recognise somebody, add that door's own picture of them, so that it knows them next time."
    >
      {helped && (
        <Notice tone="good">
          The picture was added to <bdi>{helped}</bdi>. Ask them to try the door again.
        </Notice>
      )}
      <Problem error={viewing.error} />
      <div className="split narrow-first">
        <Card title="Recent refusals">
          <Loaded from={held}>
            {(value) =>
              value.frames.length === 0 ? (
                <NothingHeld {...value} />
              ) : (
                <ul className="rows refusals" aria-label="Refusals">
                  {value.frames.map((frame) => {
                    const time = clock.timeOfDay(frame.time ?? 0, true);
                    return (
                      <li
                        key={frame.eventId}
                        aria-current={frame.eventId === viewed?.frame?.eventId}
                      >
                        <div>
                          <span className="name">
                            {time} at {frame.tokenName}
                          </span>
                          <span className="sub">
                            {whyRefused(frame)}
                            {frame.personId && " · "}
                            <bdi>{nameOf(frame)}</bdi>
                          </span>
                        </div>
                        <Button
                          label={`View the picture of ${time} at ${frame.tokenName}`}
                          onClick={() => view(frame)}
                        >
                          View
                        </Button>
                      </li>
                    );
                  })}
                </ul>
              )
            }
          </Loaded>
        </Card>
        {viewed?.frame && stillHeld ? (
          <HeldFrame
            key={viewed.frame.eventId}
            picture={viewed}
            frame={viewed.frame}
            onEnrolled={onEnrolled}
          />
        ) : (
          <Card title={viewed ? "That picture is no longer held" : "How it works"}>
            <ol className="steps">
              <li>Ask when and where they were refused, and view that picture.</li>
              <li>Check their card, and that they are the person in the picture.</li>
              <li>
                Add the picture to them. If they have a photo already, Lintel refuses a face that is
                plainly somebody else's.
              </li>
            </ol>
            <p className="hint">Each picture that you view is recorded in the audit log.</p>
          </Card>
        )}
      </div>
    </Page>
  );
}

function NothingHeld({ holdingDoors }: ListRefusedFramesResponse) {
  const { can } = useSession();
  if (holdingDoors.length > 0) {
    return (
      <Empty icon="help" title="Nobody has been refused lately">
        Ask them to try again, at one of these doors: {holdingDoors.join(", ")}.
      </Empty>
    );
  }
  return (
    <Empty icon="help" title="No door holds refused pictures">
      This is off by default. An admin turns it on in{" "}
      {can.manageServer ? <a href={link("doors")}>a door's rules</a> : "a door's rules"}.
    </Empty>
  );
}
