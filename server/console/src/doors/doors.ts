import type { Door, DoorRules, WeeklyHours } from "lintel-api";
import { allPages, useLoad } from "../api/hooks";
import type { SiteClock } from "../session/clock";
import { toMs } from "../session/clock";
import { useSession } from "../session/session";
import { describeLabels } from "../words/text";

export const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export function useDoors(refreshMs?: number) {
  const { can } = useSession();
  return useLoad(
    can.readServer ? "doors" : null,
    async (api, signal) => (await allPages(api, "ListDoors", signal)).flatMap((page) => page.doors),
    refreshMs,
  );
}

export function describeMinute(minute: number) {
  return [Math.floor(minute / 60), minute % 60]
    .map((part) => String(part).padStart(2, "0"))
    .join(":");
}

function describeWeekly({ days, startMinute, endMinute }: WeeklyHours) {
  const sorted = [...new Set(days)].sort();
  const names = sorted.map((day) => WEEKDAYS[day - 1]);
  const isRun = sorted.length > 2 && sorted.every((day, index) => day - index === sorted[0]);
  const when =
    sorted.length === 7 ? "Daily" : isRun ? `${names[0]}–${names.at(-1)}` : names.join(", ");
  return `${when} ${describeMinute(startMinute)}–${describeMinute(endMinute)}`;
}

export function describeHours({ hours }: DoorRules) {
  return hours.map(describeWeekly).join("; ") || "At all hours";
}

export function describeAllowed({ allow }: DoorRules) {
  return allow.map(({ labels }) => describeLabels(labels)).join(" or ") || "Everybody";
}

export function describeContact({ openStreams, lastCallTime }: Door, clock: SiteClock) {
  if (!lastCallTime) return "Not heard from since the server started";
  // A connected agent says something each second, even while its camera shows nobody.
  const connected = openStreams > 0 && clock.now() - toMs(lastCallTime) < 30_000;
  return connected ? "Connected" : `Last heard from ${clock.describe(lastCallTime)}`;
}
