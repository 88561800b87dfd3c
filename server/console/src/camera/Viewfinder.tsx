import type { Box } from "lintel-api";
import type { ReactNode } from "react";
import { Button, SelectField } from "../ui/form";
import { Empty, Waiting } from "../ui/notices";
import type { Tone } from "../words/text";
import type { Camera } from "./useCamera";

export function Viewfinder({ camera, children }: { camera: Camera; children?: ReactNode }) {
  const { deviceId, devices, choose } = camera;
  return (
    <>
      <div className="picture mirrored">
        <video
          ref={camera.video}
          muted
          playsInline
          aria-label="The camera's picture"
          hidden={!camera.playing}
        />
        {camera.playing && children}
        {!camera.playing && !camera.problem && (
          <Waiting>Starting the camera. Allow it if the browser asks.</Waiting>
        )}
        {camera.problem && (
          <Empty icon="camera" title="No camera">
            <p role="alert">{camera.problem}</p>
            {isSecureContext && <Button onClick={() => choose({ deviceId: "" })}>Try again</Button>}
          </Empty>
        )}
      </div>
      {devices.length > 1 && (
        <SelectField
          label="Camera"
          value={deviceId}
          options={[
            ["", "The usual one"],
            ...devices.map((one): [string, string] => [one.deviceId, one.label]),
          ]}
          onChange={(id) => choose({ deviceId: id })}
        />
      )}
    </>
  );
}

/** Lies over a picture of this size. */
export function FaceBox(props: { width: number; height: number; box?: Box; tone: Tone }) {
  if (!props.box) return null;
  return (
    <svg
      className={`face-box ${props.tone}`}
      viewBox={`0 0 ${props.width} ${props.height}`}
      aria-hidden="true"
    >
      <rect {...props.box} rx={props.box.width / 10} />
    </svg>
  );
}
