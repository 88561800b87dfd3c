import { useCallback, useEffect, useRef, useState } from "react";

export interface Frame {
  jpeg: Blob;
  width: number;
  height: number;
}

export type Camera = ReturnType<typeof useCamera>;

const INSECURE =
  "The browser allows a camera only on a secure page. Open the console by an address that begins with https://, or as localhost on the server itself.";
const REMEDIES: Record<string, string> = {
  NotAllowedError:
    "The browser has blocked the camera. Allow it from the symbol beside the address, and try again.",
  NotFoundError: "No camera was found. Plug one in, and try again.",
  NotReadableError: "Another program is using the camera. Close it, and try again.",
};

/** The webcam is on while `wanted`, and is released when the page is left. */
export function useCamera(wanted: boolean) {
  const video = useRef<HTMLVideoElement>(null);
  const [problem, setProblem] = useState("");
  const [playing, setPlaying] = useState(false);
  const [devices, setDevices] = useState<MediaDeviceInfo[]>([]);
  // Setting a new object, even with the same id, starts the camera again.
  const [choice, choose] = useState({ deviceId: "" });

  useEffect(() => {
    if (!wanted) return;
    setProblem(isSecureContext ? "" : INSECURE);
    if (!isSecureContext) return;
    let released = false;
    const size = { width: { ideal: 1280 }, height: { ideal: 720 } };
    const device = choice.deviceId
      ? { deviceId: { exact: choice.deviceId } }
      : { facingMode: "user" };
    const opening = navigator.mediaDevices.getUserMedia({ video: { ...size, ...device } });

    async function play(stream: MediaStream) {
      if (released || !video.current) return;
      stream.getTracks()[0]?.addEventListener("ended", () => {
        setPlaying(false);
        setProblem("The camera has stopped. Check its cable, and try again.");
      });
      video.current.srcObject = stream;
      await video.current.play();
      const all = await navigator.mediaDevices.enumerateDevices();
      setDevices(all.filter(({ kind }) => kind === "videoinput"));
      setPlaying(!released);
    }
    opening.then(play).catch((error: DOMException) => {
      if (!released) setProblem(REMEDIES[error.name] ?? "The camera cannot be started. Try again.");
    });

    return () => {
      released = true;
      setPlaying(false);
      // Stops the camera even if the browser grants it only after the page was left.
      opening.then(stop, () => {});
    };
  }, [wanted, choice]);

  /** The whole frame, unmirrored, as liveness needs it. */
  const capture = useCallback(async (): Promise<Frame> => {
    const source = video.current;
    if (!source?.videoWidth) throw new Error("The camera has no picture yet.");
    const canvas = document.createElement("canvas");
    const { videoWidth: width, videoHeight: height } = source;
    Object.assign(canvas, { width, height });
    canvas.getContext("2d")?.drawImage(source, 0, 0);
    const jpeg = await new Promise<Blob | null>((resolve) =>
      canvas.toBlob(resolve, "image/jpeg", 0.95),
    );
    if (!jpeg) throw new Error("The camera's picture cannot be read.");
    return { jpeg, width, height };
  }, []);

  return { video, problem, playing, devices, deviceId: choice.deviceId, choose, capture };
}

function stop(stream: MediaStream) {
  for (const track of stream.getTracks()) track.stop();
}
