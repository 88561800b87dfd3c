import type { Person, PersonState } from "lintel-api";
import { useState } from "react";
import { useDebounced, usePaged, useRpc } from "../api/hooks";
import { link } from "../session/route";
import { useSession } from "../session/session";
import { SelectField, TextField } from "../ui/form";
import { Icon } from "../ui/Icon";
import { Badge, Card, Labels, Page, Pager, Table } from "../ui/layout";
import { Empty, Loaded } from "../ui/notices";
import { PERSON_STATES } from "../words/states";
import { capital, countPeople, keysOf, nameOf } from "../words/text";
import { personLink } from "./address";

type Show = PersonState | "lacking upgrade";

export function PeoplePage() {
  const { can, galleryId } = useSession();
  const gallery = useRpc("GetGallery", { galleryId }).value?.gallery;
  const [typed, setTyped] = useState("");
  const [show, setShow] = useState<Show>("PERSON_STATE_UNSPECIFIED");
  const query = useDebounced(typed.trim());
  const narrowed = show === "lacking upgrade" ? { lackingUpgrade: true } : { state: show };
  const page = usePaged("ListPeople", { galleryId, query, pageSize: 25, ...narrowed });

  const options = keysOf(PERSON_STATES).map((state): [Show, string] => [
    state,
    state === "PERSON_STATE_UNSPECIFIED" ? "Everybody" : PERSON_STATES[state].text,
  ]);
  if (gallery?.upgrade) options.push(["lacking upgrade", "Needs a photo for the upgrade"]);
  const onlyVisitors = can.enrol && !can.enrolAnybody;

  return (
    <Page
      title="People"
      intro={
        onlyVisitors
          ? "You see visitors only."
          : gallery && `${countPeople(gallery.personCount)} in all.`
      }
      actions={
        can.enrol && (
          <a
            className="button primary"
            href={onlyVisitors ? link("visitor") : link("people", "new")}
          >
            <Icon name="plus" />
            {onlyVisitors ? "New visitor" : "Add a person"}
          </a>
        )
      }
    >
      <Card>
        <div className="filters search">
          <TextField
            label="Search"
            type="search"
            placeholder="Name, ID or card number"
            maxLength={80}
            autoFocus
            value={typed}
            onChange={setTyped}
          />
          <SelectField label="Show" value={show} options={options} onChange={setShow} />
        </div>
        <Loaded from={page}>
          {({ people }) => {
            if (people.length) return <PeopleTable people={people} />;
            return query || show !== "PERSON_STATE_UNSPECIFIED" ? (
              <Empty icon="search" title="Nobody fits this search">
                Try a part of the name. A card's number must be whole.
              </Empty>
            ) : (
              <Empty icon="people" title="Nobody is here yet">
                {can.enrolAnybody ? (
                  <>
                    Add a person, or <a href={link("import")}>import your staff list</a>.
                  </>
                ) : (
                  "People appear here once they have been added."
                )}
              </Empty>
            );
          }}
        </Loaded>
        <Pager {...page.paging} />
      </Card>
    </Page>
  );
}

function PeopleTable({ people }: { people: Person[] }) {
  const { clock, galleryId } = useSession();
  return (
    <Table label="People" columns={["Name", "Status", "Labels", "Access until"]}>
      {people.map((person) => (
        <tr key={person.personId}>
          <td className="person-cell">
            {" "}
            <a className="name" href={personLink(galleryId, person.personId)}>
              <bdi>{nameOf(person)}</bdi>
            </a>
            {person.displayName && <bdi className="sub">{person.personId}</bdi>}
          </td>
          <td>
            <Badge {...PERSON_STATES[person.state]} />
          </td>
          <td>
            <Labels labels={person.labels} />
          </td>
          <td className={person.validUntil ? "" : "muted"}>
            {person.validUntil ? capital(clock.describeEnd(person.validUntil)) : "No end"}
          </td>
        </tr>
      ))}
    </Table>
  );
}
