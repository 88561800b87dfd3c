import { useState } from "react";
import { useBlobUrl } from "../ui/files";
import { Button, FileButton } from "../ui/form";
import { Empty, Notice, Problem } from "../ui/notices";
import { REASONS } from "../words/decisions";
import type { PhotoSource } from "./usePhoto";
import { FaceBox, Viewfinder } from "./Viewfinder";

export function PhotoField({ photo }: { photo: PhotoSource }) {
  const { source, setSource, camera, advice } = photo;
  const { check, frame } = advice;
  return (
    <div className="stack">
      {source === "camera" ? (
        <Viewfinder camera={camera}>
          {frame && (
            <FaceBox {...frame} box={check?.face?.box} tone={check?.acceptable ? "good" : "warn"} />
          )}
        </Viewfinder>
      ) : (
        <Still photo={source} />
      )}
      <Problem error={advice.error} />
      {!advice.error && (source instanceof Blob || camera.playing) && <Advice photo={photo} />}
      <div className="row">
        <FileButton accept="image/*,.heic,.pgm" onFiles={([file]) => file && setSource(file)}>
          Choose a photo file
        </FileButton>
        {source !== "camera" && <Button onClick={() => setSource("camera")}>Use the camera</Button>}
      </div>
    </div>
  );
}

function Advice({ photo: { advice, source } }: { photo: PhotoSource }) {
  const { check } = advice;
  if (!check) return <Notice tone="plain">Checking the picture…</Notice>;
  if (check.acceptable) return <Notice tone="good">Good picture.</Notice>;
  return (
    <Notice tone="warn">
      {source === "camera" ? (
        <>
          <strong>{check.prompt}</strong> {REASONS[check.reason]}.
        </>
      ) : (
        check.remedy
      )}
    </Notice>
  );
}

export function Still({ photo }: { photo?: Blob }) {
  const url = useBlobUrl(photo);
  const [unshown, setUnshown] = useState<string>();
  return (
    <div className="picture">
      {!photo && (
        <Empty icon="camera" title="No photo yet">
          One clear photo from the front is enough.
        </Empty>
      )}
      {url && url !== unshown && (
        <img src={url} alt="The face to enrol" onError={() => setUnshown(url)} />
      )}
      {url && url === unshown && <Empty icon="camera" title="The browser cannot show this file" />}
    </div>
  );
}
