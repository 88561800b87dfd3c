// The browser's history outlasts a sign-in and an erasure. So a person's page has a random address,
// whose meaning only this tab knows, and forgets at the sign-out.
import { randomHex } from "../api/bytes";
import { link } from "../session/route";

const handles = new Map<string, string>();

export function personLink(galleryId: string, personId: string) {
  const person = JSON.stringify({ galleryId, personId });
  const handle = handles.get(person) ?? randomHex(6);
  handles.set(person, handle);
  return link("people", handle);
}

export function personAt(handle: string): { galleryId: string; personId: string } | undefined {
  const key = `person ${handle}`;
  const [person] = [...handles].find(([, known]) => known === handle) ?? [];
  // Stored so that the page survives a reload.
  if (person) sessionStorage.setItem(key, person);
  return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined;
}

export function forgetPersonLinks() {
  handles.clear();
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith("person ")) sessionStorage.removeItem(key);
  }
}
