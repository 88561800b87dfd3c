import { useEffect } from "react";
import { link } from "../session/route";
import { useSession } from "../session/session";
import { Card, Facts, Page, Tabs } from "../ui/layout";
import { Attention } from "./Attention";
import { Backup } from "./Backup";
import { GalleryCard } from "./GalleryCard";
import { Tokens, useTokens } from "./Tokens";

export function SitePage({ showTokens }: { showTokens: boolean }) {
  const { can, clock, galleries, galleryId, info, refresh } = useSession();
  const tokens = useTokens();
  useEffect(() => {
    refresh();
  }, [refresh]);
  // The one that is being worked on, and any whose upgrade somebody may be waiting for.
  const shown = galleries.filter(
    (gallery) => galleries.length <= 10 || gallery.galleryId === galleryId || gallery.upgrade,
  );
  return (
    <Page title="Site">
      {can.readServer && (
        <Tabs
          tabs={[
            { href: link("site"), text: "Overview", current: !showTokens },
            { href: link("site", "tokens"), text: "Tokens", current: showTokens },
          ]}
        />
      )}
      {showTokens ? (
        <Tokens tokens={tokens} />
      ) : (
        <>
          <Attention tokens={tokens.value ?? []} />
          {shown.map((gallery) => (
            <GalleryCard key={gallery.galleryId} gallery={gallery} />
          ))}
          {shown.length < galleries.length && (
            <p className="hint">To see another gallery, choose it in the menu.</p>
          )}
          <div className="split">
            {can.manageServer && <Backup />}
            <Card title="Server">
              <Facts
                facts={{
                  Version: info?.version,
                  "Its clock": `${clock.timeOfDay(clock.now())} in ${clock.zoneName}`,
                  Workers: info?.workers,
                  "Master key": info?.keyId,
                }}
              />
            </Card>
          </div>
        </>
      )}
    </Page>
  );
}
