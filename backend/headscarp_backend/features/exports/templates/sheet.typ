// One map sheet. map_sheets.py builds its document.

#import "common.typ": *
#show: apply-base-style

#let (page-width, page-height) = doc.page_size
#let (map-left, map-top) = doc.map_origin
#let (panel-left, panel-top, panel-width, panel-height) = doc.panel_box.map(value => value * 1mm)
#set page(width: page-width * 1mm, height: page-height * 1mm, margin: 0mm)
#set par(spacing: 0.7em, leading: 0.42em)

#let render-heading(name) = block(width: 100%, below: 0.6em, inset: (bottom: 0.35em), stroke: (bottom: 0.2mm + ink), text(size: 0.9em, weight: "bold", tracking: 0.06em, fill: accent, upper(name)))

#let title-section = {
  block(below: 0.8em, text(weight: "bold", tracking: 0.12em, fill: accent, "LANDSLIDE ZONING MAP"))
  block(below: 0.9em, text(size: 2em, weight: "bold", doc.map_title))
  par(text(size: 1.1em, doc.version))
  par(text(size: 1.3em, weight: "bold", doc.sheet_name))
  for warning in doc.warnings { par(text(fill: alert, weight: "bold", warning)) }
}

#let scale-section = grid(columns: (1fr, auto), align: horizon, {
  block(below: 0.6em, text(size: 1.25em, weight: "bold", doc.scale) + h(0.5em) + text(size: 0.9em, doc.scale_note))
  pad(left: 0.3em, text(size: 0.9em, render-scale-bar(doc.scale_bar)))
}, render-north-arrow(doc.north_angle, 4em))

#let level-section = {
  render-heading("Levels and required actions")
  grid(columns: (auto, 1fr), column-gutter: 0.8em, row-gutter: 0.85em, ..doc.levels.map(level => (
    render-swatch(level.color, hatch: level.hatch, width: 2.8em, height: 1.9em),
    [#text(weight: "bold", level.name)#h(0.5em)#level.action],
  )).flatten())
}

#let symbol-section = {
  render-heading("Symbols")
  set text(size: 0.92em)
  grid(columns: (auto, 1fr) * 2, column-gutter: 0.5em, row-gutter: 0.5em, align: horizon, ..doc.legend.map(entry => (render-legend-sample(entry), [#entry.text])).flatten())
}

#let location-section = {
  render-heading(doc.inset_title)
  align(center, pad(left: 4mm, bottom: 4mm, render-map-frame(doc.inset)))
}

#let note-section = {
  render-heading("Limits and sources")
  set text(size: 0.88em)
  for note in doc.notes { par(note) }
}

#let sign-off-section = {
  table(
    columns: (auto, 1fr, 0.8fr), stroke: 0.15mm + ink, inset: 0.5em,
    ..doc.sign_off.map(((role, name)) => (text(fill: muted, role), [#name], box(height: 1.7em, text(size: 0.7em, fill: muted, "Signature and date")))).flatten(),
  )
  text(size: 0.75em, fill: muted, doc.footer + font-notice)
}

#let columns = if panel-height > panel-width {
  ((title-section, scale-section, level-section, symbol-section, location-section, note-section, sign-off-section),)
} else {
  ((title-section, scale-section, sign-off-section), (level-section, symbol-section), (location-section, note-section))
}

#place(top + left, dx: map-left * 1mm, dy: map-top * 1mm, render-map-frame(doc.map))
#{
  set text(size: doc.map.tick_size * 1pt, style: "italic", fill: muted)
  let (width, height, distance) = (doc.map.width * 1mm, doc.map.height * 1mm, 10.6mm)
  for (side, name) in doc.adjoining {
    let (x, y) = (top: (width / 2, -distance), bottom: (width / 2, height + distance), left: (-distance, height / 2), right: (width + distance, height / 2)).at(side)
    place-centered(map-left * 1mm + x, map-top * 1mm + y, "Joins sheet " + name, angle: if side in ("top", "bottom") { 0deg } else { -90deg })
  }
}
// The type is reduced until the panel fits. Scaling the panel instead would falsify the scale bar.
#place(top + left, dx: panel-left, dy: panel-top, context {
  let gutter = 6mm
  let width = (panel-width - gutter * (columns.len() - 1)) / columns.len()
  let render-column(sections, size, gap, height) = block(width: width, height: height, {
    set text(size: size)
    stack(..sections.map(section => block(width: 100%, section)).intersperse(gap))
  })
  let size = doc.text_size * 1pt
  while size > 2pt and columns.any(sections => measure(render-column(sections, size, 1.1 * size, auto)).height > panel-height) { size *= 0.95 }
  stack(dir: ltr, spacing: gutter, ..columns.map(sections => render-column(sections, size, 1fr, panel-height)))
})
