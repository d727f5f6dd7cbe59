/** Keep a fault in one view from blanking the whole console. */
import { Component, type ReactNode } from "react";

import { Problem } from "../api/client";
import { Failed } from "../ui/states";

export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    const problem = new Problem(
      `This view could not be shown: ${this.state.error.message}`,
      "If Lineal was upgraded or restarted, loading the page again mends it.",
    );
    return <Failed error={problem} retry={() => location.reload()} />;
  }
}
