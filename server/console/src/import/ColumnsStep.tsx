import type { SheetColumn, SheetField, SheetLayout } from "lintel-api";
import { useRef } from "react";
import { useLoad } from "../api/hooks";
import { Button, Checkbox, SelectField, TextField } from "../ui/form";
import { Card, Table } from "../ui/layout";
import { Notice, Problem, Waiting } from "../ui/notices";
import { count, keysOf } from "../words/text";
import type { Files } from "./files";
import {
  type ColumnUse,
  columnUseOf,
  emptyFilter,
  labelKeyOf,
  type SheetChoices,
  sheetRequest,
} from "./sheet";

const FIELDS: Record<SheetField, string> = {
  SHEET_FIELD_UNSPECIFIED: "Choose…",
  SHEET_FIELD_ID: "ID",
  SHEET_FIELD_NAME: "Name",
  SHEET_FIELD_FIRST_NAME: "First name",
  SHEET_FIELD_LAST_NAME: "Last name",
  SHEET_FIELD_PHOTO: "Photo file",
  SHEET_FIELD_CARDS: "Card numbers",
  SHEET_FIELD_VALID_FROM: "First day",
  SHEET_FIELD_VALID_UNTIL: "Last day",
  SHEET_FIELD_LABEL: "One label",
  SHEET_FIELD_LABELS: "A list of labels",
};

const ENCODINGS: [string, string][] = [
  ["", "Unicode (UTF-8)"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["windows-1253", "Greek"],
  ["windows-1254", "Turkish"],
  ["windows-1255", "Hebrew"],
  ["windows-1256", "Arabic"],
  ["windows-1257", "Baltic"],
  ["shift_jis", "Japanese"],
  ["gb18030", "Simplified Chinese"],
  ["big5", "Traditional Chinese"],
  ["euc-kr", "Korean"],
];

interface Chosen {
  choices: SheetChoices;
  setChoices: (choices: SheetChoices) => void;
}

export function ColumnsStep({
  files,
  back,
  next,
  ...chosen
}: Chosen & { files: Files; back: () => void; next: () => void }) {
  const { choices } = chosen;
  const read = useLoad(JSON.stringify(choices), async (api, signal) => {
    let found: SheetLayout | undefined;
    const request = { ...(await sheetRequest(files, choices)), layoutOnly: true };
    for await (const { layout } of api.stream("ReadSheet", request, signal)) found ??= layout;
    return found;
  });
  // The form stays in place, with the keyboard's focus, while a new choice is being checked.
  const shown = useRef<SheetLayout>();
  shown.current = read.value ?? shown.current;
  const layout = shown.current;
  const unticked = emptyFilter(choices);

  return (
    <Card title="What does each column hold?" focus>
      {!layout && !read.error && <Waiting>Reading the list…</Waiting>}
      {layout && <ReadingOptions layout={layout} {...chosen} />}
      {layout && layout.columns.length > 0 && (
        <Table label="Columns" columns={["Column", "Examples", "Read it as"]}>
          {layout.columns.map((column, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: headers may repeat, and columns never move
            <ColumnRow key={index} column={column} {...chosen} />
          ))}
        </Table>
      )}
      <Problem error={read.error} retry={read.reload} />
      {layout && !read.error && <Verdict layout={layout} unticked={unticked} />}
      <div className="row end">
        <Button onClick={back}>Back</Button>
        <Button
          look="primary"
          unavailable={!read.value || !!read.value.problem || unticked !== undefined}
          onClick={next}
        >
          Preview
        </Button>
      </div>
    </Card>
  );
}

function Verdict({ layout, unticked }: { layout: SheetLayout; unticked?: string }) {
  if (unticked !== undefined)
    return <Notice tone="warn">Under “{unticked}”, tick who keeps access.</Notice>;
  if (layout.problem) return <Notice tone="warn">{layout.problem.message}</Notice>;
  const missing = layout.missingPhotoCount;
  return missing ? (
    <Notice tone="warn">
      The list names {count(missing, "photo")} that you have not given. Go back to add them, or go
      on without.
    </Notice>
  ) : (
    <Notice tone="good">
      Every column is settled. The list has {count(layout.rowCount, "row")}.
    </Notice>
  );
}

/** Each is asked for only if the file needs it. */
function ReadingOptions({ layout, choices, setChoices }: Chosen & { layout: SheetLayout }) {
  const reason = layout.problem?.reason;
  return (
    <div className="filters">
      {layout.worksheets.length > 1 && (
        <SelectField
          label="Worksheet"
          value={choices.worksheet}
          options={[
            ["", "Choose…"],
            ...layout.worksheets.map((name): [string, string] => [name, name]),
          ]}
          onChange={(worksheet) => setChoices({ ...choices, worksheet, uses: [] })}
        />
      )}
      {(reason === "BAD_ENCODING" || choices.encoding) && (
        <SelectField
          label="The file's alphabet"
          value={choices.encoding}
          options={ENCODINGS}
          onChange={(encoding) => setChoices({ ...choices, encoding, uses: [] })}
        />
      )}
      {(reason === "AMBIGUOUS_DATE" || choices.dateOrder !== "DATE_ORDER_UNSPECIFIED") && (
        <SelectField
          label="01/02/2030 means"
          value={choices.dateOrder}
          options={[
            ["DATE_ORDER_UNSPECIFIED", "Choose…"],
            ["DATE_ORDER_DAY_FIRST", "1 February"],
            ["DATE_ORDER_MONTH_FIRST", "2 January"],
          ]}
          onChange={(dateOrder) => setChoices({ ...choices, dateOrder })}
        />
      )}
    </div>
  );
}

function ColumnRow({ column, choices, setChoices }: Chosen & { column: SheetColumn }) {
  const { header } = column;
  const use = columnUseOf(column, choices);
  function setUse(changed: ColumnUse) {
    const uses = choices.uses.filter(([other]) => other !== header);
    if (changed.kind !== "SHEET_FIELD_UNSPECIFIED") uses.push([header, changed]);
    setChoices({ ...choices, uses });
  }
  return (
    <tr className={column.unread ? "unsettled" : undefined}>
      <th scope="row">
        <bdi>{header || "No heading"}</bdi>
      </th>
      <td className="muted">
        <bdi>{column.samples.join(", ")}</bdi>
      </td>
      <td className="use-cell">
        <div className="stack tight">
          <SelectField<ColumnUse["kind"]>
            bare
            label={`Read ${header} as`}
            hint={
              use.kind === "SHEET_FIELD_LABEL" &&
              `The label “${column.labelKey || labelKeyOf(header)}”`
            }
            value={use.kind}
            options={[
              ...keysOf(FIELDS).map((field): [SheetField, string] => [field, FIELDS[field]]),
              ["filter", "Who has left"],
              ["ignore", "Ignore it"],
            ]}
            onChange={(kind) => setUse(kind === "filter" ? { kind, current: [] } : { kind })}
          />
          {use.kind === "filter" && (
            <Filter
              column={column}
              current={use.current}
              onChange={(current) => setUse({ kind: "filter", current })}
            />
          )}
        </div>
      </td>
    </tr>
  );
}

function Filter({
  column,
  current,
  onChange,
}: {
  column: SheetColumn;
  current: string[];
  onChange: (current: string[]) => void;
}) {
  const tick = (value: string, text: string) => (
    <Checkbox
      key={value}
      checked={current.includes(value)}
      onChange={(on) =>
        onChange(on ? [...current, value] : current.filter((other) => other !== value))
      }
    >
      {text}
    </Checkbox>
  );
  return (
    <fieldset className="stack tight">
      <legend>Who keeps access</legend>
      {column.values.map(({ value, rows }) =>
        tick(value, `${value || "An empty cell"} (${count(rows, "row")})`),
      )}
      {column.values.length === 0 && (
        <>
          {tick("", "An empty cell")}
          <TextField
            label="Or this text"
            value={current.find(Boolean) ?? ""}
            onChange={(text) =>
              onChange([...current.filter((other) => !other), ...(text ? [text] : [])])
            }
          />
        </>
      )}
    </fieldset>
  );
}
