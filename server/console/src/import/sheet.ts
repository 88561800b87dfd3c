// What the person at the form has said about a sheet, as ReadSheet's request.
import type { DateOrder, ReadSheetRequest, SheetColumn, SheetField } from "lintel-api";
import { toBase64 } from "../api/bytes";
import type { Sent } from "../api/client";
import { type Files, MAX_SHEET_BYTES } from "./files";

export type SheetRequest = Sent<ReadSheetRequest>;

export type ColumnUse =
  | { kind: SheetField | "ignore" }
  /** `current` are the cells of people who still have access. */
  | { kind: "filter"; current: string[] };

export interface SheetChoices {
  /** Empty for a folder of photos. */
  sheetName: string;
  worksheet: string;
  encoding: string;
  dateOrder: DateOrder;
  /** By header. Other columns are read as the server sees fit. */
  uses: [header: string, use: ColumnUse][];
}

export function choicesFor(sheetName: string): SheetChoices {
  return { sheetName, worksheet: "", encoding: "", dateOrder: "DATE_ORDER_UNSPECIFIED", uses: [] };
}

export function columnUseOf(column: SheetColumn, { uses }: SheetChoices): ColumnUse {
  return uses.find(([header]) => header === column.header)?.[1] ?? { kind: column.field };
}

/** The header of a filter that has nothing ticked yet. It cannot be sent, so the import must wait. */
export function emptyFilter({ uses }: SheetChoices) {
  return uses.find(([, use]) => use.kind === "filter" && use.current.length === 0)?.[0];
}

export const labelKeyOf = (header: string) => header.trim().toLowerCase().replace(/\s+/g, "-");

export async function sheetRequest(
  files: Files,
  { sheetName, uses, ...options }: SheetChoices,
): Promise<SheetRequest> {
  const fileNames = [...files.keys()];
  const sheet = files.get(sheetName);
  if (!sheet) return { fileNames };
  if (sheet.size > MAX_SHEET_BYTES) {
    throw new Error(
      "The list is over 16 MB. Remove the columns that Lintel does not need, or use the command lintel import.",
    );
  }
  return {
    sheet: await toBase64(sheet),
    sheetName,
    fileNames,
    options: {
      ...options,
      columns: uses.flatMap(([header, { kind }]) =>
        kind === "ignore" || kind === "filter"
          ? []
          : {
              header,
              field: kind,
              labelKey: kind === "SHEET_FIELD_LABEL" ? labelKeyOf(header) : "",
            },
      ),
      ignoredColumns: uses.flatMap(([header, { kind }]) => (kind === "ignore" ? header : [])),
      filters: uses.flatMap(([header, use]) =>
        use.kind === "filter" && use.current.length ? { header, anyOf: use.current } : [],
      ),
    },
  };
}
