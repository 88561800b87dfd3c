// A person's name, cards, labels and dates, as a form holds them.
import type { Person } from "lintel-api";
import { type Day, type SiteClock, toTimestamp } from "../session/clock";
import { useSession } from "../session/session";
import { TextField } from "../ui/form";
import { type LabelRows, LabelsField, ListField, labelsFrom } from "../ui/lists";
import { sortedLabels } from "../words/text";

/** By the names of Person's fields. The dates are the first and the last day, or empty. */
export interface Details {
  displayName: string;
  cards: string[];
  labels: LabelRows;
  validFrom: Day;
  validUntil: Day;
}

export const NO_DETAILS: Details = {
  displayName: "",
  cards: [],
  labels: [],
  validFrom: "",
  validUntil: "",
};

export function detailsOf(person: Person, clock: SiteClock): Details {
  return {
    displayName: person.displayName,
    cards: person.cards,
    labels: sortedLabels(person.labels),
    validFrom: person.validFrom ? clock.dayOf(person.validFrom) : "",
    validUntil: person.validUntil ? clock.lastDayOf(person.validUntil) : "",
  };
}

export function personFrom(personId: string, details: Details, clock: SiteClock) {
  return {
    personId,
    displayName: details.displayName.trim(),
    cards: details.cards.map((card) => card.trim()),
    labels: labelsFrom(details.labels),
    validFrom: details.validFrom ? toTimestamp(clock.startOf(details.validFrom)) : undefined,
    validUntil: details.validUntil ? toTimestamp(clock.endOf(details.validUntil)) : undefined,
  };
}

export function DetailsFields({
  details,
  onChange,
}: {
  details: Details;
  onChange: (details: Details) => void;
}) {
  const { can, clock } = useSession();
  const set =
    <Key extends keyof Details>(key: Key) =>
    (value: Details[Key]) =>
      onChange({ ...details, [key]: value });
  return (
    <>
      <TextField label="Name" value={details.displayName} onChange={set("displayName")} />
      <div>
        <div className="pair">
          <TextField
            label="First day"
            type="date"
            value={details.validFrom}
            onChange={set("validFrom")}
          />
          <TextField
            label="Last day"
            type="date"
            min={details.validFrom}
            value={details.validUntil}
            onChange={set("validUntil")}
          />
        </div>
        <p className="hint">
          Both days are included, in {clock.zoneName}. Leave one empty for no limit.
        </p>
      </div>
      <fieldset>
        <legend>Cards</legend>
        <ListField
          noun="card"
          items={details.cards}
          blank=""
          most={16}
          onChange={set("cards")}
          row={(card, change, name) => (
            <TextField bare required label={`Number of ${name}`} value={card} onChange={change} />
          )}
        />
      </fieldset>
      {can.enrolAnybody && (
        <fieldset>
          <legend>Labels</legend>
          <p className="hint">A door can ask for a label, such as lab=yes.</p>
          <LabelsField rows={details.labels} onChange={set("labels")} />
        </fieldset>
      )}
    </>
  );
}
