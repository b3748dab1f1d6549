// The page for an iframe: one diagram, whose content is the link after the # and whose attributes are the query.

import "./barrierscope.js";
import { SAFE_ATTRIBUTES } from "./fences.js";

const diagram = document.createElement("barrier-scope");
for (const [name, value] of new URLSearchParams(location.search)) {
  if (SAFE_ATTRIBUTES.includes(name)) diagram.setAttribute(name, value);
}
diagram.style.cssText = "height: 100dvh; margin: 0";
document.body.style.margin = "0";
const fill = () => (diagram.textContent = location.hash);
addEventListener("hashchange", fill);
fill();
document.body.append(diagram);
