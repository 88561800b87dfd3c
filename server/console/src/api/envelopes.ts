// Connect's framing of a stream: a byte of flags, four of length, and the message.
import { unreachable } from "./errors";

const HEADER_BYTES = 5;
const END_OF_STREAM = 0x02;

export function envelope(message: unknown): Uint8Array {
  const text = new TextEncoder().encode(JSON.stringify(message));
  const bytes = new Uint8Array(HEADER_BYTES + text.length);
  new DataView(bytes.buffer).setUint32(1, text.length);
  bytes.set(text, HEADER_BYTES);
  return bytes;
}

export async function* readEnvelopes(response: Response) {
  const reader = (response.body ?? unreachable()).getReader();
  let unread = new Uint8Array();

  /** The next `count` bytes, however the network has cut them up. */
  async function take(count: number) {
    const bytes = new Uint8Array(count);
    for (let filled = 0; filled < count; ) {
      if (unread.length === 0) {
        unread = (await reader.read().catch(unreachable)).value ?? unreachable();
      }
      const piece = unread.subarray(0, count - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      unread = unread.subarray(piece.length);
    }
    return bytes;
  }

  try {
    while (true) {
      const header = new DataView((await take(HEADER_BYTES)).buffer);
      const text = new TextDecoder().decode(await take(header.getUint32(1)));
      yield {
        last: (header.getUint8(0) & END_OF_STREAM) !== 0,
        message: JSON.parse(text) as unknown,
      };
    }
  } finally {
    // Frees the connection, since a browser has only six to a server. If it has failed, cancel
    // rejects, which does no harm.
    reader.cancel().catch(() => {});
  }
}
