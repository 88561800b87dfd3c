// An import's calls, in the order of `lintel import`. Every rule is the server's.
import type { ImportOutcome, ImportPeopleRequest, ImportProblem, SheetEntry } from "lintel-api";
import { sha256Base64 } from "../api/bytes";
import type { Api, Sent } from "../api/client";
import { ApiError } from "../api/errors";
import { encodePhoto, MAX_PHOTO_BYTES } from "../camera/usePhoto";
import { explain } from "../words/errors";
import type { Files } from "./files";
import type { SheetRequest } from "./sheet";

// Of the browser's six connections, this leaves two for the pages.
const PHOTOS_AT_ONCE = 4;
// Codes and reasons that concern only one photo. Any other error stops the import.
const ABOUT_ONE_PHOTO = [
  "invalid_argument",
  "already_exists",
  "NOT_THE_SAME_PERSON",
  "PHOTO_REMOVED",
  "TOO_MANY_PHOTOS",
  "PERSON_NOT_FOUND",
];

export interface Failure {
  where: string;
  message: string;
  personId?: string;
}

/** A list that has been read, with its photos' hashes. */
export interface Roster {
  files: Files;
  people: Map<string, SheetEntry>;
  filters: string[];
  failures: Failure[];
}

export interface Report {
  outcomes: Map<string, ImportOutcome>;
  /** How many photos each person got, or in a preview would get. */
  photosAdded: Map<string, number>;
  photoFailures: Failure[];
  /** What held back the whole run, or a part of it. */
  problem?: ImportProblem;
}

export type Settings = Sent<Omit<ImportPeopleRequest, "entries" | "filters" | "dryRun">>;

export interface Progress {
  step: string;
  done?: number;
  total?: number;
}

export interface Context {
  api: Api;
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

export async function readRoster(
  context: Context,
  request: SheetRequest,
  files: Files,
): Promise<Roster> {
  const roster: Roster = { files, people: new Map(), filters: [], failures: [] };
  context.onProgress({ step: "Reading the list" });
  for await (const { layout, entries, failures } of context.api.stream(
    "ReadSheet",
    request,
    context.signal,
  )) {
    if (layout?.problem) throw new Error(layout.problem.message);
    if (layout) roster.filters = layout.filters;
    for (const person of entries) roster.people.set(person.entry?.personId ?? "", person);
    for (const { line, fileName, problem } of failures) {
      roster.failures.push({ where: fileName || `Line ${line}`, message: problem?.message ?? "" });
    }
  }
  const withPhotos = [...roster.people.values()].filter(({ photos }) => photos.length > 0);
  await forEach(context, "Reading the photos", withPhotos, async ({ entry, photos }) => {
    const hashes = [];
    for (const { fileName, missing } of photos) {
      const file = missing ? undefined : files.get(fileName);
      const hash =
        file && file.size <= MAX_PHOTO_BYTES ? await sha256Base64(file).catch(() => "") : "";
      const message = file
        ? "This photo is over 32 MB, or cannot be read."
        : "This photo is not among the files that you gave.";
      if (!hash) roster.failures.push({ where: fileName, message, personId: entry?.personId });
      hashes.push(hash);
    }
    if (entry) entry.photoSha256s = hashes;
  });
  return roster;
}

export function emptyReport(): Report {
  return { outcomes: new Map(), photosAdded: new Map(), photoFailures: [] };
}

export async function preview(context: Context, roster: Roster, settings: Settings) {
  const report = emptyReport();
  context.onProgress({ step: "Comparing the list with who is enrolled" });
  await sendList(context, roster, { ...settings, dryRun: true }, report);
  for (const [id, { photosWanted }] of report.outcomes)
    report.photosAdded.set(id, photosWanted.length);
  return report;
}

/** If it throws, `report` has what was done until then. */
export async function apply(context: Context, roster: Roster, settings: Settings, report: Report) {
  context.onProgress({ step: "Saving the list" });
  await sendList(context, roster, settings, report);
  // The server has made this run a preview.
  if (report.problem?.reason === "CONFIRMATION_NEEDED")
    throw new Error("Nothing was changed, since this import needs your confirmation.");

  const wanting = [...report.outcomes.values()].filter(
    ({ photosWanted }) => photosWanted.length > 0,
  );
  await forEach(context, "Sending the photos", wanting, async ({ personId, photosWanted }) => {
    for (const index of photosWanted) {
      const fileName = roster.people.get(personId)?.photos[index]?.fileName ?? "";
      const refusal = await sendPhoto(context, settings, personId, roster.files.get(fileName));
      if (refusal) report.photoFailures.push({ where: fileName, message: refusal, personId });
      else report.photosAdded.set(personId, (report.photosAdded.get(personId) ?? 0) + 1);
    }
  });

  // Some changes wait until a photo has shown that the id is still the same person's.
  const waiting = wanting.filter(
    ({ personId, problem }) =>
      problem?.reason === "PHOTO_PENDING" && report.photosAdded.has(personId),
  );
  if (waiting.length === 0) return;
  context.onProgress({ step: "Saving what waited for a photo" });
  if (!report.problem) return sendList(context, roster, settings, report);
  // The first pass held back expiries as too many. Fewer leavers remain now, so sending the whole
  // list again could expire them without the operator's consent.
  const ids = new Set(waiting.map(({ personId }) => personId));
  const people = new Map([...roster.people].filter(([id]) => ids.has(id)));
  await sendList(context, { ...roster, people }, { ...settings, sync: false }, report);
}

/**
 * Calls ImportPeople, and merges its outcomes into `report`: changes add up, and problems are
 * replaced.
 */
async function sendList(
  { api, signal }: Context,
  roster: Roster,
  settings: Sent<ImportPeopleRequest>,
  report: Report,
) {
  for (const [id, outcome] of report.outcomes) {
    if (roster.people.has(id)) outcome.problem = undefined;
  }
  const entries = [...roster.people.values()].flatMap(({ entry }) => entry ?? []);
  for await (const { outcomes, summary } of api.stream(
    "ImportPeople",
    { ...settings, entries, filters: roster.filters },
    signal,
  )) {
    for (const latest of outcomes) {
      const earlier = report.outcomes.get(latest.personId);
      const stands =
        earlier &&
        (earlier.effect === "IMPORT_EFFECT_ADDED" || latest.effect === "IMPORT_EFFECT_UNSPECIFIED");
      const changes = [...(earlier?.changes ?? []), ...latest.changes];
      report.outcomes.set(latest.personId, {
        ...latest,
        changes,
        effect: stands ? earlier.effect : latest.effect,
      });
    }
    report.problem ??= summary?.problem;
  }
}

/** Returns why the photo was refused, if it was. */
async function sendPhoto(
  { api, signal }: Context,
  { galleryId }: Settings,
  personId: string,
  file?: File,
) {
  const image = file && (await encodePhoto(file).catch(() => undefined));
  if (image === undefined) return "This photo can no longer be read.";
  try {
    // An operator may have erased the person or the photo since the server asked for it.
    await api.write(
      "Enroll",
      { galleryId, personId, image, mustExist: true, unlessRemoved: true },
      signal,
    );
    return undefined;
  } catch (error) {
    if (
      error instanceof ApiError &&
      [error.code, error.reason].some((word) => ABOUT_ONE_PHOTO.includes(word))
    )
      return explain(error);
    throw error;
  }
}

/** Runs `work` on a few items at a time. The first error stops the rest. */
async function forEach<Item>(
  { signal, onProgress }: Context,
  step: string,
  items: Item[],
  work: (item: Item) => Promise<void>,
) {
  const waiting = [...items].reverse();
  const errors: unknown[] = [];
  let done = 0;
  async function worker() {
    for (let item = waiting.pop(); item && errors.length === 0; item = waiting.pop()) {
      if (signal.aborted) errors.push(new Error("You stopped it."));
      else await work(item).catch((error) => errors.push(error));
      onProgress({ step, done: ++done, total: items.length });
    }
  }
  onProgress({ step, done, total: items.length });
  await Promise.all(Array.from({ length: PHOTOS_AT_ONCE }, worker));
  if (errors.length > 0) throw errors[0];
}
