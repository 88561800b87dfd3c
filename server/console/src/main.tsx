import { createRoot } from "react-dom/client";
import { App } from "./session/App";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/pages.css";

// A file that is dropped beside its target would otherwise replace the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
