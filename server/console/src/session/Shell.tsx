// The menu, and the frame around every page.
import { useRef, useState } from "react";
import { importJobOf } from "../import/job";
import { ActionDialog } from "../ui/Dialog";
import { Button, SelectField } from "../ui/form";
import { Guard } from "../ui/Guard";
import { Icon } from "../ui/Icon";
import { Page } from "../ui/layout";
import { Empty, Notice } from "../ui/notices";
import { Toasts } from "../ui/Toasts";
import { describeRole } from "../words/states";
import { link, useRoute } from "./route";
import { SECTIONS } from "./sections";
import { galleryIdsOf, useSession } from "./session";

export function Shell(props: {
  idleSoon: boolean;
  chooseGallery: (id: string) => void;
  signOut: () => void;
}) {
  const session = useSession();
  const { can, token, galleryId, online, info } = session;
  const sections = SECTIONS.filter((section) => section.allowed(can));
  const [path = sections[0]?.path, ...rest] = useRoute();
  const current = sections.find((section) => section.path === path);
  const galleryIds = galleryIdsOf(session);
  const [asking, setAsking] = useState(false);
  const signOut = () => (importJobOf(token)?.running ? setAsking(true) : props.signOut());
  const main = useRef<HTMLElement>(null);

  return (
    <Toasts>
      <div className="shell">
        <header className="menu">
          <button type="button" className="skip" onClick={() => main.current?.focus()}>
            Skip to the page
          </button>
          <div className="brand">
            <img src="icon.svg" alt="" width={32} height={32} />
            Lintel
          </div>
          <nav aria-label="Sections">
            {sections.map((section) => (
              <a
                key={section.path}
                href={link(section.path)}
                aria-current={section === current ? "page" : undefined}
              >
                <Icon name={section.icon} />
                {section.title}
              </a>
            ))}
          </nav>
          <div className="caller">
            {galleryIds.length > 1 && (
              <SelectField
                label="Gallery"
                value={galleryId}
                options={galleryIds.map((id) => [id, id])}
                onChange={props.chooseGallery}
              />
            )}
            <p>
              <strong>{token.name}</strong>
              {describeRole(token)}
            </p>
            <Button onClick={signOut}>Sign out</Button>
          </div>
        </header>
        <main ref={main} tabIndex={-1} key={galleryId}>
          <div className="banners">
            {props.idleSoon && (
              <Notice tone="warn">
                You will be signed out in a minute. Press a key or touch the screen to stay.
              </Notice>
            )}
            {!online && (
              <Notice tone="bad">
                The server does not answer, so this page may be out of date. Trying again…
              </Notice>
            )}
            {info?.unconfirmedBackupTime && (
              <Notice tone="bad">
                No door admits anybody until an admin confirms the restored backup, under Site.
              </Notice>
            )}
          </div>
          {current ? (
            <Guard key={current.path}>{current.page(rest, can)}</Guard>
          ) : (
            <Page title="Not available">
              <Empty icon="lock" title="There is no such page, or your token does not reach it">
                Choose a page from the menu.
              </Empty>
            </Page>
          )}
          {asking && (
            <ActionDialog
              title="An import is under way"
              verb="Stop it and sign out"
              dangerous
              action={async () => props.signOut()}
              onClose={() => setAsking(false)}
            >
              <p>
                Signing out stops it, and some people may be left without their photo until the same
                files are imported again.
              </p>
            </ActionDialog>
          )}
        </main>
      </div>
    </Toasts>
  );
}
