// The colours, map and map furniture that all templates share. pdf.py writes document.json and the images that it
// names beside a copy of the templates.

#let doc = json("document.json")
#let ink = rgb("#1d2a2e")
#let accent = rgb("#1f5f6b")
#let muted = rgb("#566469")
#let alert = rgb("#9c1f17")
#let thin-stroke = 0.4pt + rgb("#c5cccb")
#let font-notice = sys.inputs.at("font-notice")

#let apply-base-style(body) = {
  set document(title: doc.title)
  set text(font: "Libertinus Serif", fill: ink)
  // A name with no spaces must still break at the edge of its cell.
  show regex("[A-Za-z0-9_.-]{28,}"): word => word.text.clusters().map(box).join(h(0pt))
  body
}

#let to-paint(color) = if color == "none" { none } else { rgb(color) }

// Centre `body` on a point, without wrapping it.
#let place-centered(x, y, body, angle: 0deg) = context {
  let (width, height) = measure(body)
  place(top + left, dx: x - width / 2, dy: y - height / 2, rotate(angle, box(width: width + 0.01pt, body)))
}

#let render-label-text(label, ..options) = text(
  size: label.size * 1pt, fill: rgb(label.color), weight: if label.is_bold { "bold" } else { "regular" },
  style: if label.is_italic { "italic" } else { "normal" }, ..options, label.text,
)

#let render-tick(map, tick, length, distance, body) = {
  let position = tick.position_mm * 1mm
  let (x, y, dx, dy) = (
    top: (position, 0mm, 0, -1), bottom: (position, map.height * 1mm, 0, 1),
    left: (0mm, position, -1, 0), right: (map.width * 1mm, position, 1, 0),
  ).at(tick.side)
  place(top + left, line(start: (x, y), end: (x + dx * length, y + dy * length), stroke: 0.15mm + ink))
  place-centered(x + dx * distance, y + dy * distance, body, angle: if dx == 0 { 0deg } else { -90deg })
}

// A map at its true size. Its coordinates lie outside the box, so the caller must leave a margin for them.
#let render-map-frame(map) = box(width: map.width * 1mm, height: map.height * 1mm, {
  box(width: 100%, height: 100%, clip: true, {
    for path in map.images { place(top + left, image(path, width: 100%, height: 100%, fit: "stretch", alt: "The map")) }
    let halo = (paint: rgb("#ffffffc8"), thickness: 0.55mm, join: "round")
    for label in map.labels {
      for options in ((stroke: halo), (:)) {
        place-centered(label.x * 1mm, label.y * 1mm, render-label-text(label, ..options), angle: label.angle * 1deg)
      }
    }
  })
  place(top + left, rect(width: 100%, height: 100%, stroke: 0.25mm + ink))
  set text(size: map.tick_size * 1pt)
  for tick in map.grid_ticks { render-tick(map, tick, 1mm, 1.2mm + 0.5em, tick.text) }
  let offset = if map.grid_ticks == () { 0mm } else { 2mm + 1em }
  for tick in map.degree_ticks {
    // A tick of the outer row starts beyond the grid's labels.
    if map.grid_ticks == () { render-tick(map, tick, 1mm, 1.2mm + 0.5em, tick.text) } else {
      let (dx, dy) = (top: (0, -1), bottom: (0, 1), left: (-1, 0), right: (1, 0)).at(tick.side)
      place(top + left, dx: dx * offset, dy: dy * offset, render-tick(map, tick, 1mm, 1.2mm + 0.5em, text(fill: accent, tick.text)))
    }
  }
  if map.grid_ticks != () and map.degree_ticks != () {
    place(top + left, rect(width: 100%, height: 100%, outset: offset, stroke: 0.15mm + ink))
  }
})

#let render-scale-bar(bar) = {
  let count = bar.labels.len() - 1
  let step = bar.length_mm * 1mm / count
  box(width: bar.length_mm * 1mm, height: 1.6em, {
    for index in range(count) {
      place(bottom + left, dx: index * step, rect(width: step, height: 0.4em, stroke: 0.15mm + ink, fill: if calc.even(index) { ink } else { white }))
    }
    for (index, label) in bar.labels.enumerate() { place-centered(index * step, 0.5em, label) }
    place(bottom + left, dx: 100% + 0.5em, bar.unit)
  })
}

#let render-north-arrow(angle, height) = rotate(angle * 1deg, box(width: 0.4 * height, height: height, {
  place(top + center, text(size: 0.3 * height, weight: "bold", "N"))
  let (tip, notch) = ((50%, 28%), (50%, 82%))
  place(polygon(fill: ink, stroke: 0.15mm + ink, tip, (8%, 100%), notch))
  place(polygon(fill: white, stroke: 0.15mm + ink, tip, (92%, 100%), notch))
}))

#let render-swatch(color, hatch: none, width: 0.85em, height: 0.85em) = box(
  width: width, height: height, baseline: 0.1em, fill: rgb(color), stroke: 0.3pt + muted, clip: true,
  if hatch != none {
    for index in range(24) {
      place(top + left, line(start: (index * 1.6mm, 0mm), end: (index * 1.6mm - 20mm, 20mm), stroke: 0.2mm + rgb(hatch)))
    }
  },
)

// The sample of one entry of a legend: a swatch, a label, or symbols on a line, a point or an area.
#let render-legend-sample(entry) = box(width: 2.1em, height: 0.9em, baseline: 0.1em, {
  if entry.shape == "swatch" { render-swatch(entry.color, width: 100%, height: 100%) }
  if entry.shape == "label" { place-centered(1.05em, 0.45em, render-label-text(entry.label)) }
  for symbol in entry.at("symbols", default: ()) {
    let dash = if symbol.dash_mm > 0 { (symbol.dash_mm * 1mm,) * 2 }
    let stroke = if symbol.stroke != "none" { (paint: rgb(symbol.stroke), thickness: symbol.width_mm * 1mm, dash: dash) }
    let fill = to-paint(symbol.fill)
    place(center + horizon, if entry.shape == "line" {
      line(length: 100%, stroke: stroke)
    } else if entry.shape == "point" {
      circle(radius: symbol.radius_mm * 1mm, fill: fill, stroke: stroke)
    } else {
      rect(width: 85%, height: 90%, radius: 0.3em, fill: fill, stroke: stroke)
    })
  }
})

#let render-inline-legend(entries) = par(leading: 0.6em, entries.map(entry => box(render-legend-sample(entry) + h(0.4em) + entry.text)).join(h(1.1em, weak: true) + sym.zws))
