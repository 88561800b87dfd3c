export interface ErrorBody {
  code?: string;
  message?: string;
  reason?: string;
}

export class ApiError extends Error {
  constructor(
    readonly code: string,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function errorFrom({ code = "unknown", reason = "", message = "" }: ErrorBody) {
  return new ApiError(code, reason, message);
}

/** For a call that got no answer, or half of one. */
export function unreachable(): never {
  throw new ApiError(
    "unavailable",
    "UNREACHABLE",
    "The connection to the server was lost. Check the network, and try again.",
  );
}

export function hasReason(error: unknown, reason: string) {
  return error instanceof ApiError && error.reason === reason;
}
