import { useState } from "react";
import { useSession } from "../session/session";
import { NewTokenDialog, TokenNameField } from "../site/NewTokenDialog";
import { Copyable } from "../ui/Copyable";
import { Checkbox, TextField } from "../ui/form";
import { doorCommand } from "./doorCommand";

export function NewDoorDialog({ onClose }: { onClose: () => void }) {
  const { galleryId, galleries } = useSession();
  const [name, setName] = useState("");
  const [server, setServer] = useState(`${location.hostname}:50051`);
  const [camera, setCamera] = useState("/dev/video0");
  // Only a guess, since each of the server's ports decides for itself.
  const [tls, setTls] = useState(location.protocol === "https:");
  const galleryIds = galleries.length > 1 ? [galleryId] : [];
  return (
    <NewTokenDialog
      title="Add a door"
      verb="Add door"
      token={() => ({ name, role: "ROLE_DOOR", galleryIds })}
      onClose={onClose}
      showSecret={(secret, saveButton) => (
        <>
          <div className="pair">
            <TextField
              label="Camera"
              hint="A USB device, or an rtsp:// address"
              value={camera}
              onChange={setCamera}
            />
            <TextField
              label="Server"
              hint="Its gRPC port, as the door reaches it"
              value={server}
              onChange={setServer}
            />
          </div>
          <Checkbox
            checked={tls}
            onChange={setTls}
            hint="It does if it can be reached from other machines."
          >
            The gRPC port uses TLS
          </Checkbox>
          <p>
            Paste this on the machine at the door{tls && ", in a folder with the server's ca.crt"}.
            It saves the token and checks the picture.
          </p>
          <Copyable
            what="command"
            text={doorCommand({ name, secret, server, camera, tls, galleryId })}
          >
            {saveButton}
          </Copyable>
        </>
      )}
    >
      <TokenNameField example="front-door" value={name} onChange={setName} />
      <p>
        A new door admits everybody at all hours, unless it takes the name of a removed door and so
        keeps its rules. Open its page afterwards to set them.
      </p>
    </NewTokenDialog>
  );
}
