import { type ReactNode, useEffect, useRef } from "react";
import type { Paging } from "../api/hooks";
import { link } from "../session/route";
import type { StateWords } from "../words/states";
import { number, sortedLabels } from "../words/text";
import { Button } from "./form";
import { Icon } from "./Icon";

/** `title` goes into the browser's history, so a person's name belongs in `heading`. */
export function Page(props: {
  title: string;
  heading?: ReactNode;
  intro?: ReactNode;
  back?: [path: string, text: string];
  actions?: ReactNode;
  children: ReactNode;
}) {
  const header = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${props.title} · Lintel`;
    scrollTo(0, 0);
    // A screen reader begins at the new page, unless one of its fields has taken the focus.
    if (!document.activeElement?.matches("main input")) header.current?.focus();
  }, [props.title]);
  return (
    <div className="page">
      <div className="page-head">
        <div>
          {props.back && (
            <a className="back" href={link(props.back[0])}>
              <Icon name="back" />
              {props.back[1]}
            </a>
          )}
          <h1 ref={header} tabIndex={-1}>
            {props.heading ?? props.title}
          </h1>
          {props.intro && <p className="muted">{props.intro}</p>}
        </div>
        <div className="row">{props.actions}</div>
      </div>
      {props.children}
    </div>
  );
}

/**
 * With `focus`, the heading takes the keyboard's focus: for a card that replaces the focused one.
 */
export function Card(props: {
  title?: ReactNode;
  actions?: ReactNode;
  focus?: boolean;
  children: ReactNode;
}) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (props.focus) heading.current?.focus();
  }, [props.focus]);
  return (
    <section className="card stack">
      {props.title && (
        <div className="card-head">
          <h2 ref={heading} tabIndex={-1}>
            {props.title}
          </h2>
          {props.actions}
        </div>
      )}
      {props.children}
    </section>
  );
}

export function Tabs(props: { tabs: { href: string; text: string; current: boolean }[] }) {
  return (
    <nav className="tabs" aria-label="Parts of this section">
      {props.tabs.map(({ href, text, current }) => (
        <a key={href} href={href} aria-current={current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** A heading that begins with "#" is over numbers, and one that begins with "_" is not shown. */
export function Table(props: { label: string; columns: string[]; children: ReactNode }) {
  return (
    <table aria-label={props.label}>
      <thead>
        <tr>
          {props.columns.map((column) => (
            <th key={column} scope="col" className={column.startsWith("#") ? "number" : undefined}>
              <span className={column.startsWith("_") ? "unseen" : undefined}>
                {column.replace(/^[#_]/, "")}
              </span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{props.children}</tbody>
    </table>
  );
}

export function Pager({ number, previous, next }: Paging) {
  if (!previous && !next) return null;
  return (
    <div className="row pager">
      <Button unavailable={!previous} onClick={previous}>
        Previous
      </Button>
      <span className="muted">Page {number}</span>
      <Button unavailable={!next} onClick={next}>
        Next
      </Button>
    </div>
  );
}

/** Says how many are left out of a list that shows only its first few, and can be searched. */
export function NotShown({ total, shown }: { total: number; shown: number }) {
  if (total <= shown) return null;
  return <p className="hint">And {number(total - shown)} more. Type a name to find one.</p>;
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Figure({
  value,
  label,
  tone = "plain",
}: {
  value: string;
  label: string;
  tone?: StateWords["tone"];
}) {
  return (
    <p className={`card figure ${tone}`}>
      <strong>{value}</strong> {label}
    </p>
  );
}

export function Badge({ text, tone }: StateWords) {
  return <span className={`badge ${tone}`}>{text}</span>;
}

export function Labels({ labels }: { labels: Record<string, string> }) {
  return (
    <span className="tags">
      {sortedLabels(labels).map(([key, value]) => (
        <bdi key={key} className="tag">
          {key}={value}
        </bdi>
      ))}
    </span>
  );
}
