import type { Gallery, GetServerInfoResponse, Token } from "lintel-api";
import { createContext, useContext } from "react";
import type { Api } from "../api/client";
import { allPages } from "../api/hooks";
import { SiteClock } from "./clock";
import { type Rights, rightsOf } from "./rights";

/** What the server says of the caller and of itself. */
export interface CallerState {
  token: Token;
  can: Rights;
  clock: SiteClock;
  /** A door's token gets neither of these. */
  info?: GetServerInfoResponse;
  galleries: Gallery[];
}

export interface Session extends CallerState {
  api: Api;
  /** The gallery that is being worked on. */
  galleryId: string;
  /** The last check reached the server. */
  online: boolean;
  /** Reads the CallerState again. */
  refresh: () => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession() {
  const session = useContext(SessionContext);
  if (!session) throw new Error("Nobody is signed in.");
  return session;
}

export async function readCallerState(api: Api, signal?: AbortSignal): Promise<CallerState> {
  const { token } = await api.call("GetCaller", {}, signal);
  if (!token) throw new Error("The server did not say whose token this is.");
  const can = rightsOf(token);
  if (!can.readPeople) return { token, can, clock: new SiteClock(), galleries: [] };
  const [info, pages] = await Promise.all([
    api.call("GetServerInfo", {}, signal),
    allPages(api, "ListGalleries", signal),
  ]);
  const galleries = pages.flatMap((page) => page.galleries);
  return { token, can, clock: new SiteClock(info), info, galleries };
}

export function galleryIdsOf({ galleries, token }: CallerState) {
  const ids = galleries.length ? galleries.map(({ galleryId }) => galleryId) : token.galleryIds;
  return ids.length ? ids : ["default"];
}
