import type { Token } from "lintel-api";
import { useState } from "react";
import { allPages, type Loading, useLoad } from "../api/hooks";
import { toMs } from "../session/clock";
import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";
import { Button, SelectField, TextField } from "../ui/form";
import { Badge, Card, NotShown, Table } from "../ui/layout";
import { Empty, Loaded } from "../ui/notices";
import { describeRole } from "../words/states";
import { capital, describeDuration, describeLabels } from "../words/text";
import { NewStaffTokenDialog } from "./NewStaffTokenDialog";

const TOKENS_SHOWN = 100;

export function useTokens() {
  const { can } = useSession();
  return useLoad(can.readServer ? "tokens" : null, async (api, signal) =>
    (await allPages(api, "ListTokens", signal)).flatMap((page) => page.tokens),
  );
}

export function Tokens({ tokens }: { tokens: Loading<Token[]> }) {
  const { can } = useSession();
  const [query, setQuery] = useState("");
  const [show, setShow] = useState<"live" | "revoked">("live");
  const [dialog, open] = useState<"new" | Token>();
  const fits = ({ name, revokeTime }: Token) =>
    (show === "revoked") === !!revokeTime &&
    name.toLowerCase().includes(query.trim().toLowerCase());

  function close() {
    open(undefined);
    tokens.reload();
  }

  return (
    <Card
      title="Who can sign in"
      actions={
        can.manageServer && (
          <Button look="primary" icon="plus" onClick={() => open("new")}>
            New token
          </Button>
        )
      }
    >
      <div className="filters search">
        <TextField label="Find a token" type="search" value={query} onChange={setQuery} />
        <SelectField
          label="Show"
          value={show}
          options={[
            ["live", "Not revoked"],
            ["revoked", "Revoked"],
          ]}
          onChange={setShow}
        />
      </div>
      <Loaded from={tokens}>
        {(all) => (
          <TokenTable tokens={all.filter(fits)} revoke={can.manageServer ? open : undefined} />
        )}
      </Loaded>
      {dialog === "new" && <NewStaffTokenDialog onClose={close} />}
      {typeof dialog === "object" && <RevokeDialog name={dialog.name} onClose={close} />}
    </Card>
  );
}

function TokenTable({ tokens, revoke }: { tokens: Token[]; revoke?: (token: Token) => void }) {
  const { clock } = useSession();
  if (tokens.length === 0) return <Empty icon="key" title="No token fits" />;
  const lifetime = ({ revokeTime, expireTime }: Token) => {
    if (revokeTime) return `Revoked ${clock.describe(revokeTime)}`;
    if (!expireTime) return <span className="muted">No end</span>;
    return toMs(expireTime) <= clock.now() ? (
      <Badge text="Expired" tone="warn" />
    ) : (
      capital(clock.describeEnd(expireTime))
    );
  };
  return (
    <>
      <Table label="Tokens" columns={["Name", "Role", "Works until", "_Actions"]}>
        {tokens.slice(0, TOKENS_SHOWN).map((token) => (
          <tr key={`${token.name} ${token.createTime} ${token.revokeTime}`}>
            <th scope="row">{token.name}</th>
            <td>
              {describeRole(token)}
              <span className="sub">{describeLimits(token)}</span>
            </td>
            <td>{lifetime(token)}</td>
            <td className="number">
              {revoke && !token.revokeTime && (
                <Button look="quiet" label={`Revoke ${token.name}`} onClick={() => revoke(token)}>
                  Revoke
                </Button>
              )}
            </td>
          </tr>
        ))}
      </Table>
      <NotShown total={tokens.length} shown={TOKENS_SHOWN} />
    </>
  );
}

function describeLimits({ galleryIds, confinedLabels, maxValidity, livenessExempt }: Token) {
  const labels = describeLabels(confinedLabels);
  return [
    galleryIds.length > 0 && `Only in ${galleryIds.join(", ")}`,
    labels && `Only people with ${labels}`,
    maxValidity && `Admits for up to ${describeDuration(maxValidity)}`,
    livenessExempt && "Not checked for printed photos",
  ]
    .filter(Boolean)
    .join(" · ");
}

export function RevokeDialog(props: {
  name: string;
  isDoor?: boolean;
  onRevoked?: () => void;
  onClose: () => void;
}) {
  const { api, token, refresh } = useSession();
  const { name, isDoor } = props;
  const verb = isDoor ? "Remove" : "Revoke";
  const revoke = () => api.write("RevokeToken", { name }).then(refresh).then(props.onRevoked);
  return (
    <ActionDialog
      title={`${verb} ${name}?`}
      verb={verb}
      dangerous
      action={revoke}
      onClose={props.onClose}
    >
      <p>
        {isDoor ? "Its token is revoked, and it admits nobody" : "It stops working"} from this
        moment. This cannot be undone.
        {name === token.name && <strong> It is your own token, so you will be signed out.</strong>}
      </p>
    </ActionDialog>
  );
}
