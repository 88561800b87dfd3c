import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { useAction } from "../api/hooks";
import { Button, Form, Submit } from "./form";
import { Problem } from "./notices";

/** It is open for as long as it is rendered. The browser keeps the focus inside it. */
export function Dialog(props: { title: ReactNode; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back to the button that opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={props.onClose}>
      <div className="stack">
        <h2 id={id}>{props.title}</h2>
        {props.children}
      </div>
    </dialog>
  );
}

/** Asks before it acts, and stays open with the error if that fails. */
export function ActionDialog(props: {
  title: ReactNode;
  verb: string;
  dangerous?: boolean;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}) {
  const { busy, error, run } = useAction();
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <Form className="stack" onSubmit={() => run(() => props.action().then(props.onClose))}>
        {props.children}
        <div className="dialog-foot stack">
          <Problem error={error} />{" "}
          <div className="row end">
            <Button onClick={props.onClose}>Cancel</Button>
            <Submit busy={busy} look={props.dangerous ? "danger" : "primary"}>
              {props.verb}
            </Submit>
          </div>
        </div>
      </Form>
    </Dialog>
  );
}
