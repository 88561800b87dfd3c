// The console's sections, in the menu's order. A token begins at the first that it may see.
import type { ReactNode } from "react";
import { AuditPage } from "../audit/AuditPage";
import { TryPage } from "../camera/TryPage";
import { DoorPage } from "../doors/DoorPage";
import { DoorsPage } from "../doors/DoorsPage";
import { HelpPage } from "../help/HelpPage";
import { ImportPage } from "../import/ImportPage";
import { personAt } from "../people/address";
import { NewPersonPage } from "../people/NewPersonPage";
import { PeoplePage } from "../people/PeoplePage";
import { PersonPage } from "../people/PersonPage";
import { VisitorPage } from "../people/VisitorPage";
import { SitePage } from "../site/SitePage";
import type { IconName } from "../ui/Icon";
import type { Rights } from "./rights";

interface Section {
  path: string;
  title: string;
  icon: IconName;
  allowed: (can: Rights) => boolean;
  /** `rest` is the address after the section's path. */
  page: (rest: string[], can: Rights) => ReactNode;
}

export const SECTIONS: Section[] = [
  {
    path: "doors",
    title: "Doors",
    icon: "door",
    allowed: (can) => can.readLog,
    page: ([name], can) =>
      name && can.readServer ? <DoorPage key={name} name={name} /> : <DoorsPage />,
  },
  {
    path: "visitor",
    title: "Add a visitor",
    icon: "visitor",
    allowed: (can) => can.enrol,
    page: () => <VisitorPage />,
  },
  {
    path: "people",
    title: "People",
    icon: "people",
    allowed: (can) => can.readPeople,
    page: ([first], can) => {
      const person = first && personAt(first);
      if (person) return <PersonPage key={first} {...person} />;
      return first === "new" && can.enrolAnybody ? <NewPersonPage /> : <PeoplePage />;
    },
  },
  {
    path: "help",
    title: "Help a member",
    icon: "help",
    allowed: (can) => can.enrolAnybody,
    page: () => <HelpPage />,
  },
  {
    path: "import",
    title: "Import",
    icon: "upload",
    allowed: (can) => can.enrolAnybody,
    page: () => <ImportPage />,
  },
  {
    path: "audit",
    title: "Audit",
    icon: "chart",
    allowed: (can) => can.readLog,
    page: ([tab]) => <AuditPage showEvents={tab === "events"} />,
  },
  {
    path: "site",
    title: "Site",
    icon: "site",
    allowed: (can) => can.readLog || can.enrolAnybody,
    page: ([tab], can) => <SitePage showTokens={tab === "tokens" && can.readServer} />,
  },
  {
    path: "try",
    title: "Try it",
    icon: "camera",
    allowed: (can) => can.identify,
    page: () => <TryPage />,
  },
];
