// The site's time. Dates go by the server's clock and time zone, whatever the browser's are.
import type { GetServerInfoResponse } from "lintel-api";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

// The API's times end here, and some programs write this for "never".
const LAST_MS = Date.UTC(9999, 11, 31, 23, 59, 59);

/** A day such as 2030-12-25. */
export type Day = string;
/** Milliseconds since 1970, or a time as the API writes it. */
export type Time = number | string;

const format = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
const DATE = format({ day: "numeric", month: "short", year: "numeric" });
const SHORT_DATE = format({ day: "numeric", month: "short" });

export const toMs = (time: Time) => new Date(time).getTime();
export const toTimestamp = (time: Time) => new Date(Math.min(toMs(time), LAST_MS)).toISOString();
export const addDays = (day: Day, days: number) =>
  toTimestamp(toMs(day) + days * DAY_MS).slice(0, 10);
export const describeDay = (day: Day) => DATE.format(toMs(day));
export const describeDayBriefly = (day: Day) => SHORT_DATE.format(toMs(day));

export class SiteClock {
  readonly zoneName: string;
  private readonly ahead: number;
  private readonly offsetAt: (ms: number) => number;

  /** A door's token gets no info, and goes by the browser's clock. */
  constructor(info?: GetServerInfoResponse) {
    this.ahead = info?.time ? toMs(info.time) - Date.now() : 0;
    const offsets = info?.timeZone ? offsetsOf(info.timeZone) : undefined;
    // The name is used only if its days begin when the server's do: a container that mounts the
    // host's zone file may report another zone's name.
    const named =
      offsets && beginsDay(offsets, toMs(info?.dayStartTime ?? 0)) ? offsets : undefined;
    this.zoneName =
      (named && info?.timeZone.replace("Etc/UTC", "UTC").replaceAll("_", " ")) ||
      "the server's time zone";
    this.offsetAt = named ?? offsetsFromMidnight(info?.dayStartTime);
  }

  now() {
    return Date.now() + this.ahead;
  }

  today() {
    return this.dayOf(this.now());
  }

  dayOf(time: Time): Day {
    return this.wall(time).slice(0, 10);
  }

  /** Summer time may skip midnight or repeat it, so the offsets before and after are both tried. */
  startOf(day: Day) {
    const midnight = toMs(day);
    const starts = [-DAY_MS, DAY_MS].map((shift) => midnight - this.offsetAt(midnight + shift));
    return Math.min(...starts.filter((start) => start + this.offsetAt(start) >= midnight));
  }

  /** The first moment after the day, which is what valid_until takes. */
  endOf(day: Day) {
    return this.startOf(addDays(day, 1));
  }

  /** The last day that an end such as valid_until includes. */
  lastDayOf(end: Time) {
    return this.dayOf(toMs(end) - 1);
  }

  /** Such as 14:05, or 14:05:09. */
  timeOfDay(time: Time, seconds = false) {
    return this.wall(time).slice(11, seconds ? 19 : 16);
  }

  /** Such as "today, 14:05" or "25 Dec 2030, 14:05". */
  describe(time: Time, seconds = false) {
    return `${this.nameDay(this.dayOf(time))}, ${this.timeOfDay(time, seconds)}`;
  }

  describeStart(start: Time) {
    return this.isMidnight(start) ? this.nameDay(this.dayOf(start)) : this.describe(start);
  }

  describeEnd(end: Time) {
    return this.isMidnight(end)
      ? `the end of ${this.nameDay(this.lastDayOf(end))}`
      : this.describe(end);
  }

  /** RFC 3339, with the site's offset. */
  exact(time: Time) {
    const offset = this.offsetAt(toMs(time));
    const hours = toTimestamp(Math.abs(offset)).slice(11, 16);
    return `${this.wall(time).slice(0, 19)}${offset < 0 ? "-" : "+"}${hours}`;
  }

  private nameDay(day: Day) {
    return day === this.today() ? "today" : describeDay(day);
  }

  private isMidnight(time: Time) {
    return this.dayOf(time) !== this.lastDayOf(time);
  }

  /** What a clock on the site's wall shows, written as if it were UTC. */
  private wall(time: Time) {
    return toTimestamp(toMs(time) + this.offsetAt(toMs(time)));
  }
}

function beginsDay(offsetAt: (ms: number) => number, time: number) {
  const day = (ms: number) => Math.floor((ms + offsetAt(ms)) / DAY_MS);
  return day(time) > day(time - 1);
}

/** The zone's offset from UTC at any time. Undefined if the browser does not know the zone. */
function offsetsOf(timeZone: string) {
  let zone: Intl.DateTimeFormat;
  try {
    zone = new Intl.DateTimeFormat("en-GB", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return undefined;
  }
  return (ms: number) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zone.format(ms)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
}

/** For a zone with no name: the browser's if their days begin together, or else today's offset. */
function offsetsFromMidnight(dayStart: string | undefined) {
  const browsers = (ms: number) => -new Date(ms).getTimezoneOffset() * 60_000;
  if (!dayStart) return browsers;
  const midnight = toMs(dayStart);
  if (beginsDay(browsers, midnight)) return browsers;
  return () => Math.round(midnight / DAY_MS) * DAY_MS - midnight;
}
