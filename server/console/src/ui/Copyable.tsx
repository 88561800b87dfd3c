import { type ReactNode, useRef, useState } from "react";
import { Button } from "./form";

export function Copyable(props: { text: string; what: string; children?: ReactNode }) {
  const block = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState({ text: "", words: "" });

  async function copy() {
    try {
      await navigator.clipboard.writeText(props.text);
      setOutcome({ text: props.text, words: "Copied." });
    } catch {
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setOutcome({ text: props.text, words: "It is selected. Press Ctrl+C to copy it." });
    }
  }

  return (
    <>
      <pre ref={block}>{props.text}</pre>
      <div className="row">
        <Button onClick={copy}>Copy the {props.what}</Button>
        {props.children}
        <span role="status" className="muted">
          {outcome.text === props.text && outcome.words}
        </span>
      </div>
    </>
  );
}
