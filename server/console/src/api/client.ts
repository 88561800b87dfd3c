// Calls the public API by the Connect protocol.
import { ROUTES, SHAPES, type StreamingRpcs, type UnaryRpcs } from "lintel-api";
import { randomHex } from "./bytes";
import { envelope, readEnvelopes } from "./envelopes";
import { ApiError, type ErrorBody, errorFrom, unreachable } from "./errors";
import { anySignal, timeoutSignal } from "./signals";

/** A message to send, in which any field may be left out. */
export type Sent<T> = T extends (infer Item)[]
  ? Sent<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Sent<T[Key]> }
    : T;

export type Rpc = keyof UnaryRpcs;
export type RequestOf<R extends Rpc> = Sent<UnaryRpcs[R]["request"]>;
export type ResponseOf<R extends Rpc> = UnaryRpcs[R]["response"];
type Write = { [R in Rpc]: "requestId" extends keyof UnaryRpcs[R]["request"] ? R : never }[Rpc];

const CALL_TIMEOUT_MS = 60_000;
const RETRY_PAUSES_MS = [500, 2000];

export class Api {
  private readonly closing = new AbortController();

  /** `onRefused` hears that the token is unknown, revoked or expired. */
  constructor(
    private readonly token: string,
    private readonly onRefused: (error: ApiError) => void,
  ) {}

  /** Ends every call that is under way, and fails any later one. */
  close() {
    this.closing.abort();
  }

  async call<R extends Rpc>(rpc: R, request: RequestOf<R>, signal?: AbortSignal) {
    const body = JSON.stringify(request);
    const limited = anySignal(signal, timeoutSignal(CALL_TIMEOUT_MS));
    const response = await this.post(rpc, "application/json", body, limited);
    const message = await response.json().catch(unreachable);
    return withDefaults(message, ROUTES[rpc].response) as ResponseOf<R>;
  }

  /** The request id makes a retry safe, even if the first try was stored and its answer lost. */
  async write<R extends Write>(rpc: R, request: RequestOf<R>, signal?: AbortSignal) {
    const identified = { ...request, requestId: randomHex(16) };
    for (const ms of RETRY_PAUSES_MS) {
      try {
        return await this.call(rpc, identified, signal);
      } catch (error) {
        if (!(error instanceof ApiError && error.code === "unavailable")) throw error;
        await pause(ms);
      }
    }
    return this.call(rpc, identified, signal);
  }

  /** Throws unless the server says that the stream is whole, so a cut never passes for the end. */
  async *stream<R extends keyof StreamingRpcs>(
    rpc: R,
    request: Sent<StreamingRpcs[R]["request"]>,
    signal?: AbortSignal,
  ): AsyncGenerator<StreamingRpcs[R]["response"]> {
    const response = await this.post(rpc, "application/connect+json", envelope(request), signal);
    for await (const { last, message } of readEnvelopes(response)) {
      if (last) {
        const { error } = message as { error?: ErrorBody };
        if (error) throw this.failure(error);
        return;
      }
      yield withDefaults(message, ROUTES[rpc].response) as StreamingRpcs[R]["response"];
    }
    unreachable();
  }

  private async post(rpc: keyof typeof ROUTES, type: string, body: BodyInit, signal?: AbortSignal) {
    const response = await fetch(ROUTES[rpc].path, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${this.token}`,
        "Connect-Protocol-Version": "1",
        "Content-Type": type,
      },
      body,
      cache: "no-store",
      signal: anySignal(this.closing.signal, signal),
    }).catch(unreachable);
    if (!response.ok) throw this.failure(await response.json().catch(unreachable));
    return response;
  }

  private failure(body: ErrorBody) {
    const error = errorFrom(body);
    if (error.code === "unauthenticated") this.onRefused(error);
    return error;
  }
}

export function pause(ms: number) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Puts back the fields that proto3 JSON leaves out. */
function withDefaults(message: unknown, type: string): unknown {
  const fields = message as Record<string, unknown>;
  for (const [name, shape] of Object.entries(SHAPES[type] ?? {})) {
    const value = fields[name];
    if (value === undefined) {
      if ("absent" in shape) fields[name] = shape.absent;
    } else if (shape.message) {
      const parts = "absent" in shape ? Object.values(value as object) : [value];
      for (const part of parts) withDefaults(part, shape.message);
    }
  }
  return fields;
}
