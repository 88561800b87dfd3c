// An import that is being applied. It belongs to the token, so that it outlasts its page and an
// idle sign-out.
import type { Token } from "lintel-api";
import type { Api } from "../api/client";
import { apply, emptyReport, type Progress, type Roster, type Settings } from "./run";

const jobs = new Map<string, ImportJob>();
const keyOf = ({ name, createTime }: Token) => `${name} ${createTime}`;

export const importJobOf = (token: Token) => jobs.get(keyOf(token));

export function dropImportJob(token: Token) {
  importJobOf(token)?.stop();
  jobs.delete(keyOf(token));
}

export class ImportJob {
  readonly report = emptyReport();
  /** It never rejects: see `error`. */
  readonly ended: Promise<void>;
  running = true;
  progress: Progress = { step: "Starting" };
  error: unknown;
  private readonly abort = new AbortController();

  constructor(
    { api, token }: { api: Api; token: Token },
    readonly roster: Roster,
    readonly settings: Settings,
  ) {
    const warn = (event: Event) => event.preventDefault();
    const onProgress = (progress: Progress) => {
      this.progress = progress;
    };
    addEventListener("beforeunload", warn);
    this.ended = apply(
      { api, signal: this.abort.signal, onProgress },
      roster,
      settings,
      this.report,
    )
      .catch((error) => {
        this.error = this.abort.signal.aborted ? new Error("You stopped it.") : error;
      })
      .finally(() => {
        this.running = false;
        removeEventListener("beforeunload", warn);
      });
    jobs.set(keyOf(token), this);
  }

  stop() {
    this.abort.abort();
  }
}
