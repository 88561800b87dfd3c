import { createRoot } from "react-dom/client";
import { ROUTES } from "lintel-api";
import "./base.css";

function SignIn() {
  return (
    <main data-rpcs={Object.keys(ROUTES).length}>
      <h1>Sign in to Lintel</h1>
      <label>
        Token <input type="password" />
      </label>
    </main>
  );
}

const root = document.getElementById("root");
if (root) createRoot(root).render(<SignIn />);
