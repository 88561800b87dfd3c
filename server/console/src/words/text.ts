export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function number(value: number | string) {
  return Number(value).toLocaleString("en-GB");
}

/** Such as "1 person" or "1,200 people". */
export function count(value: number | string, one: string, many = `${one}s`) {
  return `${number(value)} ${Number(value) === 1 ? one : many}`;
}

export const countPeople = (value: number | string) => count(value, "person", "people");

export function percent(share: number) {
  return share.toLocaleString("en-GB", { style: "percent", maximumSignificantDigits: 2 });
}

export function capital(text: string) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function nameOf(person: { displayName?: string; personId?: string }) {
  return person.displayName || person.personId || "";
}

export function describeLabels(labels: Record<string, string>) {
  return sortedLabels(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}

/** The server sends a map in any order. */
export function sortedLabels(labels: Record<string, string>) {
  return Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Of a Duration such as "86400s". */
export function describeDuration(duration: string) {
  const minutes = Math.round(Number.parseFloat(duration) / 60);
  if (minutes % 60 !== 0) return count(minutes, "minute");
  return minutes > 1440 && minutes % 1440 === 0
    ? count(minutes / 1440, "day")
    : count(minutes / 60, "hour");
}

/** Object.keys, for a table whose keys are all known. */
export function keysOf<Key extends string>(table: Record<Key, unknown>) {
  return Object.keys(table) as Key[];
}

/** The fields of a form that were edited, for an update mask. */
export function changedKeys<Key extends string>(
  before: Record<Key, unknown>,
  after: Record<Key, unknown>,
) {
  return keysOf(after).filter((key) => JSON.stringify(after[key]) !== JSON.stringify(before[key]));
}
