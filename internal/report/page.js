"use strict";

// Fills a cell with text, and marks the names of channels as keepChannels does in Go.
function fill(cell, text) {
  const span = (className, ...content) => {
    const made = Object.assign(document.createElement("span"), {className});
    made.append(...content);
    return made;
  };
  cell.replaceChildren(...text.split(/( )/).map(word => {
    if (!word.includes("->")) return word;
    const cut = word.indexOf("->") + 2;
    if (word.length <= 32) return span("channel", word);
    return span("channel long", span("", word.slice(0, cut)), span("", word.slice(cut)));
  }));
}

// Names the channels of the packets of one row, with ranges of VCs as Wire.Name has them in Go.
function ranges(channels) {
  const wires = new Map();
  for (const channel of channels) {
    const [, wire = channel, vc] = channel.match(/^(.*\/)(\d+)$/) ?? [];
    wires.set(wire, [...wires.get(wire) ?? [], ...vc ? [Number(vc)] : []]);
  }
  return [...wires].map(([wire, vcs]) => wire + [...new Set(vcs)].sort((a, b) => a - b).map((vc, i, all) => {
    if (all[i - 1] !== vc - 1) return (i ? "," : "") + vc;
    return all[i + 1] === vc + 1 ? "" : "-" + vc;
  }).join(""));
}

// Makes the witness of one design steppable. Step 0 is the empty network, step
// n is after move n, and one more adds what each packet waits for.
function stepper(section) {
  const {packets, steps, names} = JSON.parse(section.dataset.replay);
  const last = steps.length + 1;
  const rows = section.querySelectorAll(".packets tbody tr");
  const slider = section.querySelector("input");
  const buttons = section.querySelectorAll("button");
  const edges = [];
  for (const group of section.querySelectorAll("svg g[class]:not(.wait)")) {
    const channels = [...group.classList].filter(c => /^c\d+$/.test(c)).map(c => Number(c.slice(1)));
    if (channels.length) edges.push({group, channels});
  }
  const colours = new Set(packets.map(p => p.colour));
  const drawn = new Set(edges.flatMap(e => e.channels));
  const awaited = [...rows].map(row => row.querySelector(".waits").textContent);
  const members = [...rows].map(() => []);
  packets.forEach((packet, i) => members[packet.row].push(i));
  let step = last;

  // The picture is drawn as the deadlock, so the last step only takes the paint off.
  function paint(holders) {
    for (const {group, channels} of edges) {
      const holder = channels.map(c => holders.get(c)).find(Boolean);
      const [shaft, arrow] = group.querySelectorAll("path");
      const asDrawn = step === last || !holder && !colours.has(shaft.getAttribute("stroke"));
      const colour = asDrawn ? "" : holder ? holder.colour : "#a8a8a8";
      shaft.style.stroke = colour;
      shaft.style.strokeWidth = asDrawn ? "" : holder ? "3" : "1";
      if (arrow) arrow.style.fill = colour;
    }
    for (const mark of section.querySelectorAll("svg g.wait, .tree")) {
      mark.style.visibility = step < last ? "hidden" : "";
    }
  }

  function describe() {
    if (step === 0) return "The network is empty.";
    if (step === last) return "Deadlock: no packet can move. Step through the moves with the buttons or the arrow keys.";
    const {packet, head} = steps[step - 1][0];
    const channel = packets[packet].route[head - 1];
    const {row} = packets[packet];
    const who = rows[row].querySelector(".flow").textContent;
    const which = members[row].length > 1 ? "a packet of flow" : "packet";
    return `Move ${step} of ${steps.length}: ${which} ${row + 1}, ${who.includes(" from ") ? "" : "from "}${who}, ${head === 1 ? "is injected into" : "advances into"} ${names[channel]}` +
      (drawn.has(channel) ? "." : ", which is not in the picture.");
  }

  function show(wanted) {
    step = Math.max(0, Math.min(last, wanted));
    const holds = packets.map(() => []);
    for (const span of steps.slice(0, step).flat()) {
      holds[span.packet] = packets[span.packet].route.slice(span.tail, span.head);
    }
    const holders = new Map();
    members.forEach((own, row) => {
      for (const i of own) for (const channel of holds[i]) holders.set(channel, packets[i]);
      const held = own.flatMap(i => holds[i]).map(c => names[c]);
      fill(rows[row].querySelector(".holds"), (own.length > 1 ? ranges(held) : held).join(", "));
      fill(rows[row].querySelector(".waits"), step < last ? "" : awaited[row]);
      rows[row].classList.toggle("moved", own.includes(steps[step - 1]?.[0].packet));
    });
    paint(holders);
    // Not scrollIntoView, which would move the page from under the pointer.
    const list = section.querySelector(".scroll"), moved = list.querySelector(".moved");
    if (moved) list.scrollTop = moved.offsetTop - list.clientHeight / 2;
    fill(section.querySelector(".status"), describe());
    slider.value = step;
    for (const button of buttons) {
      button.setAttribute("aria-disabled", step === (["first", "back"].includes(button.dataset.go) ? 0 : last));
    }
  }

  const go = where => show({first: 0, back: step - 1, next: step + 1, last}[where]);
  for (const {row, colour} of packets) rows[row].querySelector(".swatch").style.background = colour;
  for (const button of buttons) button.addEventListener("click", () => go(button.dataset.go));
  slider.max = last;
  slider.addEventListener("input", () => show(Number(slider.value)));
  section.querySelector(".controls").hidden = false;
  show(last);
  // The table is widest now. If it shrank with its cells, the buttons would move from under the pointer.
  const witness = section.querySelector(".witness");
  witness.style.minWidth = `min(100%, ${witness.offsetWidth - 1}px)`;
  return {section, go};
}

const steppers = [...document.querySelectorAll("[data-replay]")].map(stepper);

// The arrow keys step the witness in view that has the focus, or else that fills most of the window.
document.addEventListener("keydown", event => {
  const where = {ArrowLeft: "back", ArrowRight: "next"}[event.key];
  if (!where || event.altKey || event.ctrlKey || event.metaKey || event.target.type === "range") return;
  const seen = ({section}) => {
    const box = section.getBoundingClientRect();
    return Math.min(box.bottom, innerHeight) - Math.max(box.top, 0);
  };
  const inView = steppers.filter(s => seen(s) > 0).sort((a, b) => seen(b) - seen(a));
  const chosen = inView.find(s => s.section.contains(event.target)) ?? inView[0];
  if (chosen) {
    event.preventDefault();
    chosen.go(where);
  }
});
