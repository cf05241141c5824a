// Runs in a report's page for check_report.py, and returns what is hard to read there.
() => {
  const LEAST_FONT = 9.95;
  const SLACK = 1;
  const faults = [];
  const quoted = (element) => JSON.stringify(element.textContent.slice(0, 60));
  const shown = (selector, root = document) =>
    [...root.querySelectorAll(selector)].filter((element) => element.getClientRects().length > 0);

  const firstAnswer = shown("section:not(.conclusion) :is(table, svg)")[0];
  if (!shown(".conclusion p").length) faults.push("there is no conclusion");
  if (innerWidth > 1000 && firstAnswer.getBoundingClientRect().top > innerHeight) {
    faults.push("no table or plot is on the first screen");
  }
  for (const link of shown("nav a")) {
    if (!document.getElementById(link.hash.slice(1))) faults.push(`${quoted(link)} leads nowhere`);
  }
  for (const details of document.querySelectorAll("details")) details.open = true;

  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
  for (const box of shown(".table, pre, dl")) {
    if (box.scrollWidth > box.clientWidth + SLACK) faults.push(`${quoted(box)} needs scrolling`);
  }
  for (const cell of shown("td")) {
    const room = cell.closest(".table").getBoundingClientRect();
    if (cell.getBoundingClientRect().left < room.left - SLACK) faults.push(`${quoted(cell)} is clipped`);
  }
  for (const element of shown("body :not(svg, svg *)")) {
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE);
    if (hasText && parseFloat(getComputedStyle(element).fontSize) < LEAST_FONT) {
      faults.push(`${quoted(element)} is too small`);
    }
  }

  // The box of a line has some air above and below its letters.
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2 * SLACK;
  for (const plot of shown("svg")) {
    const frame = plot.getBoundingClientRect();
    const place = `in ${JSON.stringify(plot.ariaLabel)},`;
    const labels = shown("text", plot).filter((label) => label.textContent);
    const size = (frame.width / plot.viewBox.baseVal.width) * plot.getAttribute("font-size");
    if (labels.length && size < LEAST_FONT) faults.push(`${place} text has ${size.toFixed(1)} px`);
    const boxes = labels.map((label) => label.getBoundingClientRect());
    boxes.forEach((box, index) => {
      const label = quoted(labels[index]);
      const sticksOut = Math.max(
        frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom,
      );
      if (sticksOut > SLACK) faults.push(`${place} ${label} is clipped`);
      if (label.includes("…")) faults.push(`${place} ${label} is cut short`);
      const other = boxes.findIndex((earlier, at) => at < index && overlap(earlier, box));
      if (other >= 0) faults.push(`${place} ${label} overlaps ${quoted(labels[other])}`);
    });
  }
  return faults;
}
