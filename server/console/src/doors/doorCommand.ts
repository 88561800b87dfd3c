/** One word for a POSIX shell, whatever it holds. */
function quoted(text: string) {
  // A line break or an escape in pasted text could end the paste, and run what follows.
  return `'${text.replace(/\p{Cc}/gu, "").replaceAll("'", "'\\''")}'`;
}

/** Saves a door's token for its user alone, and checks the camera against the server. */
export function doorCommand(door: {
  name: string;
  secret: string;
  server: string;
  camera: string;
  tls: boolean;
  galleryId: string;
}) {
  // A name may begin with a dash.
  const file = quoted(`./${door.name}.token`);
  const gallery = door.galleryId === "default" ? "" : ` --gallery=${quoted(door.galleryId)}`;
  return [
    `(umask 077; printf '%s\\n' ${quoted(door.secret)} > ${file})`,
    `lintel-door check --server ${quoted(door.server)}${door.tls ? " --ca ca.crt" : ""}${gallery} \\`,
    `  --token-file ${file} --camera ${quoted(door.camera)}`,
  ].join("\n");
}
