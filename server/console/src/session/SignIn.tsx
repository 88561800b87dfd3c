import { useEffect, useState } from "react";
import { useAction } from "../api/hooks";
import { FileButton, Form, Submit, TextField } from "../ui/form";
import { Notice, Problem } from "../ui/notices";

const MAX_TOKEN_BYTES = 1024;

export function SignIn(props: { notice: string; signIn: (secret: string) => Promise<void> }) {
  const [typed, setTyped] = useState("");
  const action = useAction();
  useEffect(() => {
    document.title = "Sign in · Lintel";
  }, []);

  const signIn = (source: Blob) =>
    action.run(async () => {
      const secret = source.size > MAX_TOKEN_BYTES ? "" : (await source.text()).trim();
      if (!/^[!-~]+$/.test(secret)) {
        throw new Error("That is not a token. A token is one long word, without spaces.");
      }
      await props.signIn(secret);
    });

  return (
    <main className="sign-in">
      <Form className="card stack" onSubmit={() => signIn(new Blob([typed]))}>
        <img src="icon.svg" alt="" width={48} height={48} />
        <h1>Sign in to Lintel</h1>
        {props.notice && !action.error && <Notice tone="info">{props.notice}</Notice>}
        <TextField
          label="Your token"
          hint="Whoever looks after Lintel gives you one. It decides what you can see and do."
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          value={typed}
          onChange={setTyped}
        />
        <Problem error={action.error} />
        <Submit busy={action.busy}>Sign in</Submit>
        <FileButton onFiles={([file]) => file && signIn(file)}>Use a token file</FileButton>
        <p className="muted small">
          The first token is the file <code>admin.token</code> in the server's data folder.
        </p>
      </Form>
    </main>
  );
}
