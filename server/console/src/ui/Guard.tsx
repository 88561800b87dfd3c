import { Component, type ReactNode } from "react";
import { Page } from "./layout";
import { Problem } from "./notices";

/** A page that cannot be drawn must not take the menu and the idle sign-out with it. */
export class Guard extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page cannot be shown">
        <Problem error={this.state.error} retry={() => location.reload()} />
      </Page>
    );
  }
}
