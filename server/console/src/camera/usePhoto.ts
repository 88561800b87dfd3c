// A photo to enrol, from the webcam or a file, with the server's advice on it.
import type { CheckPhotoResponse } from "lintel-api";
import { useEffect, useState } from "react";
import { toBase64 } from "../api/bytes";
import { pause } from "../api/client";
import { useSession } from "../session/session";
import { type Frame, useCamera } from "./useCamera";

const CHECK_PAUSE_MS = 400;
// An older frame may show somebody who has since stepped away.
const FRESH_MS = 1000;
// The server's limit.
export const MAX_PHOTO_BYTES = 32 << 20;

interface Advice {
  check?: CheckPhotoResponse;
  error?: unknown;
  frame?: Frame & { time: number };
}

export type PhotoSource = ReturnType<typeof usePhoto>;

export async function encodePhoto(photo: Blob) {
  if (photo.size > MAX_PHOTO_BYTES)
    throw new Error("The photo is over 32 MB. Choose a smaller one.");
  return toBase64(photo);
}

export function usePhoto(galleryId: string, startWithCamera: boolean) {
  const { api } = useSession();
  const [source, setSource] = useState<"camera" | Blob | undefined>(
    startWithCamera ? "camera" : undefined,
  );
  const [advice, setAdvice] = useState<Advice>({});
  const camera = useCamera(source === "camera");
  const { playing, capture } = camera;

  useEffect(() => {
    const abort = new AbortController();
    async function advise(photo: () => Promise<Blob | Frame>) {
      let result: Advice;
      try {
        const time = performance.now();
        const taken = await photo();
        const image = await encodePhoto(taken instanceof Blob ? taken : taken.jpeg);
        const check = await api.call("CheckPhoto", { galleryId, image }, abort.signal);
        result = { check, frame: taken instanceof Blob ? undefined : { ...taken, time } };
      } catch (error) {
        result = { error };
      }
      if (!abort.signal.aborted) setAdvice(result);
    }
    async function follow() {
      while (!abort.signal.aborted) {
        if (!document.hidden) await advise(capture);
        await pause(CHECK_PAUSE_MS);
      }
    }
    setAdvice({});
    if (source instanceof Blob) advise(async () => source);
    else if (playing) follow();
    return () => abort.abort();
  }, [api, galleryId, source, playing, capture]);

  /** The file, or the frame that was just found good, or else what the camera shows now. */
  async function take(): Promise<Blob> {
    if (source instanceof Blob) return source;
    if (!playing) throw new Error("There is no photo yet. Start the camera, or choose a file.");
    const { check, frame } = advice;
    if (check?.acceptable && frame && performance.now() - frame.time < FRESH_MS) return frame.jpeg;
    return (await capture()).jpeg;
  }

  return { source, setSource, camera, advice, take };
}
