// An import that is being applied. It belongs to the sign-in, so that it outlasts its page.
import type { Api } from "../api/client";
import { apply, emptyReport, type Progress, type Roster, type Settings } from "./run";

const jobs = new WeakMap<Api, ImportJob>();

export const importJobOf = (api: Api) => jobs.get(api);
export const forgetImportJob = (api: Api) => jobs.delete(api);

export class ImportJob {
  readonly report = emptyReport();
  /** It never rejects: see `error`. */
  readonly ended: Promise<void>;
  running = true;
  progress: Progress = { step: "Starting" };
  error: unknown;
  private readonly abort = new AbortController();

  constructor(
    api: Api,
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
    jobs.set(api, this);
  }

  stop() {
    this.abort.abort();
  }
}
