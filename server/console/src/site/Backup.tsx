import { useState } from "react";
import { fromBase64 } from "../api/bytes";
import { useSession } from "../session/session";
import { DownloadButton } from "../ui/DownloadButton";
import { saveFile } from "../ui/files";
import { Card } from "../ui/layout";
import { Notice } from "../ui/notices";

export function Backup() {
  const { api, clock } = useSession();
  const [keyId, setKeyId] = useState("");

  async function save(signal: AbortSignal, say: (progress: string) => void) {
    setKeyId("");
    const parts: Blob[] = [];
    let bytes = 0;
    let key = "";
    for await (const part of api.stream("Backup", {}, signal)) {
      // A browser moves blobs to its disk when they outgrow its memory.
      const blob = fromBase64(part.data);
      parts.push(blob);
      bytes += blob.size;
      key = part.keyId;
      say(`${Math.round(bytes / 1e6)} MB`);
    }
    saveFile(`lintel-${clock.today()}.backup`, parts, "application/octet-stream");
    setKeyId(key);
  }

  return (
    <Card title="Backup">
      <p className="muted">
        One encrypted file with people, doors, tokens and the audit log. It can be restored only
        with the server's key file, so keep a copy of that somewhere else.
      </p>
      <DownloadButton save={save}>Download a backup</DownloadButton>
      {keyId && (
        <Notice tone="good">
          The backup is in your downloads. It needs the master key {keyId}.
        </Notice>
      )}
    </Card>
  );
}
