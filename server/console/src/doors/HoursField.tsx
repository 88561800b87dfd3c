import type { WeeklyHours } from "lintel-api";
import { Checkbox, TextField } from "../ui/form";
import { ListField } from "../ui/lists";
import { describeMinute, WEEKDAYS } from "./doors";

const MINUTES_A_DAY = 24 * 60;

export interface HoursRow {
  days: number[];
  from: string;
  until: string;
}

// A browser's time field has no 24:00, so the end of the day is 00:00 here.
export function rowOfHours({ days, startMinute, endMinute }: WeeklyHours): HoursRow {
  return {
    days,
    from: describeMinute(startMinute),
    until: describeMinute(endMinute % MINUTES_A_DAY),
  };
}

export function hoursFrom({ days, from, until }: HoursRow): WeeklyHours {
  if (days.length === 0)
    throw new Error("Some hours have no day. Tick one, or remove those hours.");
  const minute = (time: string) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3, 5));
  return { days, startMinute: minute(from), endMinute: minute(until) || MINUTES_A_DAY };
}

export function HoursField({
  rows,
  onChange,
}: {
  rows: HoursRow[];
  onChange: (rows: HoursRow[]) => void;
}) {
  return (
    <fieldset>
      <legend>Hours</legend>
      <p className="hint">
        {rows.length
          ? "An end before the start is on the next day."
          : "At all hours. Add hours to admit people only then."}
      </p>
      <ListField
        noun="hours"
        items={rows}
        blank={{ days: [1, 2, 3, 4, 5], from: "07:00", until: "19:00" }}
        most={64}
        onChange={onChange}
        row={(row, change, name) => (
          <fieldset className="inset stack" aria-label={name}>
            <div className="row">
              {WEEKDAYS.map((weekday, index) => {
                const others = row.days.filter((day) => day !== index + 1);
                return (
                  <Checkbox
                    key={weekday}
                    checked={others.length < row.days.length}
                    onChange={(on) =>
                      change({ ...row, days: on ? [...others, index + 1].sort() : others })
                    }
                  >
                    {weekday}
                  </Checkbox>
                );
              })}
            </div>
            <div className="pair">
              <TextField
                label="From"
                type="time"
                required
                value={row.from}
                onChange={(from) => change({ ...row, from })}
              />
              <TextField
                label="Until"
                type="time"
                required
                value={row.until}
                onChange={(until) => change({ ...row, until })}
              />
            </div>
          </fieldset>
        )}
      />
    </fieldset>
  );
}
