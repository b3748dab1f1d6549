// The one script that a page needs: it defines <barrier-scope>, and brings fenced blocks alive.

import { BarrierScope } from "./element.js";
import { watchFences } from "./fences.js";

export { BarrierScope };

// A framework may import this on its server too.
if (typeof customElements !== "undefined" && !customElements.get("barrier-scope")) {
  customElements.define("barrier-scope", BarrierScope);
  watchFences();
}
