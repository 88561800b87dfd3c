// Who gains and loses access by an import, and what is wrong with its files.
import type { ImportEffect, ImportOutcome } from "lintel-api";
import { type ReactNode, useMemo, useState } from "react";
import { useRpc } from "../api/hooks";
import { useSession } from "../session/session";
import { Figure, Pager, Table } from "../ui/layout";
import { Empty } from "../ui/notices";
import { describeChanges } from "../words/events";
import { count, number } from "../words/text";
import type { Failure, Report, Roster } from "./run";

const ROWS_A_PAGE = 10;

type Group = "gain" | "lose" | "change" | "skip";

const EFFECTS: Record<ImportEffect, { group?: Group; text: string }> = {
  IMPORT_EFFECT_UNSPECIFIED: { text: "" },
  IMPORT_EFFECT_ADDED: { group: "gain", text: "New" },
  IMPORT_EFFECT_READMITTED: { group: "gain", text: "Back on the list" },
  IMPORT_EFFECT_EXPIRED: { group: "lose", text: "Has left" },
  IMPORT_EFFECT_UPDATED: { group: "change", text: "" },
  IMPORT_EFFECT_SKIPPED_AS_LEFT: { group: "skip", text: "Has left already" },
  IMPORT_EFFECT_SKIPPED_AS_ERASED: {
    group: "skip",
    text: "Was erased. Only adding them by hand brings them back",
  },
  IMPORT_EFFECT_STILL_EXPIRED: {
    group: "skip",
    text: "An earlier import ended their access. Tick “This is the whole list”, and use the same column for who has left, to undo that",
  },
};

// The server words these for the command's flags.
const PROBLEMS: Record<string, string> = {
  CONFIRMATION_NEEDED:
    "This row would let in somebody who may have been kept out on purpose. It waits for your word.",
  TOO_MANY_EXPIRIES: "They would lose access, with unusually many others. It waits for your word.",
};

interface Props {
  roster: Roster;
  report: Report;
  galleryId: string;
  isPreview?: boolean;
}

export function Outcomes(props: Props) {
  const { roster, report, isPreview } = props;
  const { groups, failures } = useMemo(() => groupOutcomes(roster, report), [roster, report]);
  const titles: Record<Group, string> = isPreview
    ? { gain: "gain access", lose: "lose access", change: "have changes", skip: "are skipped" }
    : { gain: "gained access", lose: "lost access", change: "had changes", skip: "were skipped" };
  const people = (group: Group) => (
    <Listing
      title={`People who ${titles[group]}`}
      columns={["Person", "Details"]}
      items={groups[group]}
    >
      {(outcome) => <PersonCells key={outcome.personId} outcome={outcome} {...props} />}
    </Listing>
  );
  const nothing =
    failures.length === 0 && Object.values(groups).every((group) => group.length === 0);

  return (
    <>
      <div className="figures">
        <Figure
          value={number(groups.gain.length)}
          label={titles.gain}
          tone={groups.gain.length ? "good" : "plain"}
        />
        <Figure
          value={number(groups.lose.length)}
          label={titles.lose}
          tone={groups.lose.length ? "bad" : "plain"}
        />
        <Figure value={number(groups.change.length)} label={titles.change} />
        <Figure
          value={number(failures.length)}
          label={failures.length === 1 ? "problem" : "problems"}
          tone={failures.length ? "warn" : "plain"}
        />
      </div>
      {nothing && <Empty icon="check" title="Lintel is already in line with this list" />}
      {people("lose")}
      {people("gain")}
      {people("change")}
      <Listing title="Problems" columns={["Where", "What is wrong"]} items={failures}>
        {({ where, message }) => (
          <>
            <td>
              <bdi>{where}</bdi>
            </td>
            <td>{message}</td>
          </>
        )}
      </Listing>
      {people("skip")}
      {isPreview && !nothing && (
        <p className="hint">
          A changed label or date changes where and when somebody may pass. A preview cannot know
          which photos will be refused.
        </p>
      )}
    </>
  );
}

function groupOutcomes(roster: Roster, report: Report) {
  const groups: Record<Group, ImportOutcome[]> = { gain: [], lose: [], change: [], skip: [] };
  // Nobody keeps the photos of people who have gone.
  const isGone = ({ personId = "" }: Failure) =>
    report.outcomes.get(personId)?.effect.startsWith("IMPORT_EFFECT_SKIPPED");
  const failures = [...roster.failures, ...report.photoFailures].filter(
    (failure) => !isGone(failure),
  );
  for (const outcome of report.outcomes.values()) {
    const { personId, effect, problem } = outcome;
    const group =
      EFFECTS[effect].group ?? (report.photosAdded.get(personId) ? "change" : undefined);
    if (group) groups[group].push(outcome);
    if (!problem) continue;
    const line = roster.people.get(personId)?.line;
    failures.push({
      where: line ? `Line ${line}, ID ${personId}` : `ID ${personId}`,
      message: PROBLEMS[problem.reason] ?? problem.message,
    });
  }
  return { groups, failures };
}

function PersonCells({
  outcome,
  roster,
  report,
  galleryId,
  isPreview,
}: Props & { outcome: ImportOutcome }) {
  const { clock } = useSession();
  const { personId, effect, changes } = outcome;
  const listedName = roster.people.get(personId)?.entry?.displayName;
  // A leaver is not on the list, so only the server has their name.
  const enrolled = useRpc(
    "GetPerson",
    !listedName && effect === "IMPORT_EFFECT_EXPIRED" ? { galleryId, personId } : null,
  );
  const name = listedName || enrolled.value?.person?.displayName;
  const photos = report.photosAdded.get(personId) ?? 0;
  // A cell may have been matched to a file in another folder, so the preview says which.
  const files = outcome.photosWanted.map(
    (index) => roster.people.get(personId)?.photos[index]?.fileName,
  );
  const newPhotos = count(photos, "new photo") + (isPreview ? `: ${files.join(", ")}` : "");
  const isNew = effect === "IMPORT_EFFECT_ADDED";
  const details = [
    EFFECTS[effect].text,
    photos ? newPhotos : isNew && "No photo, so no door knows them yet",
    effect !== "IMPORT_EFFECT_EXPIRED" &&
      describeChanges(
        changes.filter(({ field }) => !(isNew && field === "display_name")),
        clock,
      ),
  ];
  return (
    <>
      <td>
        <bdi className="name">{name || personId}</bdi>
        {name && <bdi className="sub">{personId}</bdi>}
      </td>
      <td>
        <bdi>{details.filter(Boolean).join(" · ")}</bdi>
      </td>
    </>
  );
}

function Listing<Item>(props: {
  title: string;
  columns: string[];
  items: Item[];
  children: (item: Item) => ReactNode;
}) {
  const [page, setPage] = useState(0);
  const { title, items } = props;
  if (items.length === 0) return null;
  const start = page * ROWS_A_PAGE;
  return (
    <div className="stack tight two-columns">
      <h3>{title}</h3>
      <Table label={title} columns={props.columns}>
        {items.slice(start, start + ROWS_A_PAGE).map((item, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
          <tr key={start + index}>{props.children(item)}</tr>
        ))}
      </Table>
      <Pager
        number={page + 1}
        previous={page > 0 ? () => setPage(page - 1) : undefined}
        next={start + ROWS_A_PAGE < items.length ? () => setPage(page + 1) : undefined}
      />
    </div>
  );
}
