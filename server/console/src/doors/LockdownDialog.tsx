import { useSession } from "../session/session";
import { ActionDialog } from "../ui/Dialog";

/** Without a name, it is about all doors. */
export function LockdownDialog(props: { name?: string; lockdown: boolean; onClose: () => void }) {
  const { api } = useSession();
  const { name, lockdown } = props;
  const verb = lockdown ? "Lock down" : "Reopen";
  const doors = name ? { names: [name] } : { allDoors: true };
  return (
    <ActionDialog
      title={`${verb} ${name ?? "all doors"}?`}
      verb={verb}
      dangerous={lockdown}
      action={() =>
        api.write("UpdateDoors", { ...doors, rules: { lockdown }, updateMask: "lockdown" })
      }
      onClose={props.onClose}
    >
      <p>
        {lockdown
          ? "From this moment no face is admitted there, until you reopen. Keys, cards at the panel and the way out are not Lintel's to control."
          : "People are admitted again, by the usual rules and hours."}
      </p>
    </ActionDialog>
  );
}
