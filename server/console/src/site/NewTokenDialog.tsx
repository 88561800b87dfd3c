// Creates a token, and then shows its secret, which the server gives only once.
import type { CreateTokenResponse, Token } from "lintel-api";
import { type ReactNode, useState } from "react";
import type { Sent } from "../api/client";
import { useAction } from "../api/hooks";
import { useSession } from "../session/session";
import { Dialog } from "../ui/Dialog";
import { saveFile } from "../ui/files";
import { Button, Form, Submit, TextField } from "../ui/form";
import { Notice, Problem } from "../ui/notices";

export function NewTokenDialog(props: {
  title: string;
  verb: string;
  token: () => Sent<Token>;
  showSecret: (secret: string, saveButton: ReactNode) => ReactNode;
  onClose: () => void;
  children: ReactNode;
}) {
  const { api } = useSession();
  const [made, setMade] = useState<CreateTokenResponse & { name?: string }>();
  const { busy, error, run } = useAction();

  async function create() {
    const token = props.token();
    setMade({ ...(await api.call("CreateToken", { token })), name: token.name });
  }

  if (made) {
    const save = () =>
      saveFile(`${made.name}.token`, [`${made.secret}\n`], "application/octet-stream");
    return (
      <Dialog key="made" title={`${made.name} is ready`} onClose={props.onClose}>
        <Notice tone="warn">
          The token is shown only now. Whoever has it can use it, so pass it on with care.
        </Notice>
        {made.keptRules && (
          <Notice tone="info">It keeps the rules of the removed door that had this name.</Notice>
        )}
        {made.lockedDown && (
          <Notice tone="info">It is locked down, and admits nobody until it is reopened.</Notice>
        )}
        {props.showSecret(made.secret, <Button onClick={save}>Save the token as a file</Button>)}
        <div className="row end">
          <Button look="primary" onClick={props.onClose}>
            Done
          </Button>
        </div>
      </Dialog>
    );
  }
  return (
    <Dialog key="form" title={props.title} onClose={props.onClose}>
      <Form className="stack" onSubmit={() => run(create)}>
        {props.children}
        <Problem error={error} />
        <div className="row end">
          <Button onClick={props.onClose}>Cancel</Button>
          <Submit busy={busy}>{props.verb}</Submit>
        </div>
      </Form>
    </Dialog>
  );
}

export function TokenNameField(props: {
  example: string;
  value: string;
  onChange: (name: string) => void;
}) {
  return (
    <TextField
      label="Name"
      hint={`As the audit log will show it, such as ${props.example}. Letters, digits and dashes; no spaces.`}
      required
      pattern="[A-Za-z0-9_.\-]{1,64}"
      value={props.value}
      onChange={props.onChange}
    />
  );
}
