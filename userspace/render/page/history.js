import { address } from "./address.js";
import { element } from "./dom.js";
import { SECOND } from "./format.js";

/** @import { RunAxis } from "./axis.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * Lets a run be chosen on the timeline of a test's history. The address has it as `run`.
 * @param {Timeline} timeline
 * @param {RunAxis} axis
 */
export function linkRuns(timeline, axis) {
  const detail = element("p", { class: "detail" });
  timeline.box.after(detail);
  timeline.describe = (time) => [axis.runs[axis.indexAt(time)].summary];
  timeline.onPick = (time) => address.follow({ run: axis.runs[axis.indexAt(time)].id });
  address.watch(["run"], () => {
    const index = axis.runs.findIndex(({ id }) => id === address.get("run"));
    timeline.choose(index < 0 ? null : [index * SECOND, (index + 1) * SECOND]);
    if (index < 0) return detail.replaceChildren();
    const { summary, links } = axis.runs[index];
    const anchors = links.map(({ label, url }) => element("a", { href: url, rel: "noreferrer" }, label));
    detail.replaceChildren(summary, ...anchors.flatMap((anchor) => [" · ", anchor]));
  });
}
