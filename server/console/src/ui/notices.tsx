// What a page says while it waits, when it has nothing, and when something has failed.
import type { ReactNode } from "react";
import type { Loading } from "../api/hooks";
import { explain } from "../words/errors";
import type { Tone } from "../words/text";
import { Button } from "./form";
import { Icon, type IconName } from "./Icon";

const ICONS: Record<Tone, IconName> = {
  good: "check",
  bad: "alert",
  warn: "alert",
  info: "info",
  plain: "info",
};

export function Notice(props: { tone: Tone; action?: ReactNode; children: ReactNode }) {
  return (
    <div className={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : "status"}>
      <Icon name={ICONS[props.tone]} />
      <div>{props.children}</div>
      {props.action}
    </div>
  );
}

export function Problem({ error, retry }: { error: unknown; retry?: () => void }) {
  if (!error) return null;
  return (
    <Notice tone="bad" action={retry && <Button onClick={retry}>Try again</Button>}>
      {explain(error)}
    </Notice>
  );
}

export function Empty(props: { icon: IconName; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon name={props.icon} />
      <strong>{props.title}</strong>
      <div>{props.children}</div>
    </div>
  );
}

export function Waiting({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="waiting" role="status">
      <span className="spinner" />
      {children}
    </div>
  );
}

export function Loaded<T>({
  from,
  children,
}: {
  from: Loading<T>;
  children: (value: T) => ReactNode;
}) {
  if (from.error) return <Problem error={from.error} retry={from.reload} />;
  return from.value === undefined ? <Waiting /> : <>{children(from.value)}</>;
}
