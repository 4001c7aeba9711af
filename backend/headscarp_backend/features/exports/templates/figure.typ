// A figure of one or more map panels, as wide as two columns of a journal. figures.py builds its document.

#import "common.typ": *
#show: apply-base-style

#set page(width: 180mm, height: auto, margin: (left: 7mm, right: 3mm, y: 3mm))
#set text(size: 8pt)
#set par(spacing: 0.6em)

#let render-ramp(entries, width) = {
  let stops = entries.map(entry => rgb(entry.color))
  rect(width: width, height: 2mm, stroke: 0.15mm + ink, fill: gradient.linear(..stops, space: rgb))
  v(-0.2em)
  box(width: width, grid(columns: (1fr,) * 3, align: (left, center, right), ..(0, calc.quo(entries.len(), 2), -1).zip(("≤ ", "", "≥ ")).map(((index, prefix)) => prefix + entries.at(index).text)))
}

#let render-panel(panel) = block(width: panel.map.width * 1mm, {
  set align(left)
  // Titles that wrap would otherwise put the maps of a row at different heights.
  layout(available => {
    let title = text(size: 9pt, panel.title)
    let factor = calc.min(1, available.width / (measure(title).width + 0.01pt))
    if factor > 0.65 { block(height: 9pt, align(bottom, text(size: 9pt * factor * 0.99, panel.title))) } else { text(size: 6.5pt, panel.title) }
  })
  block(below: if panel.map.degree_ticks == () { 1.5mm } else { 5mm }, render-map-frame(panel.map))
  set text(size: 7pt)
  if panel.is_ramp { render-ramp(panel.legend, panel.map.width * 1mm) } else { render-inline-legend(panel.legend) }
})

#align(center, grid(columns: doc.column_count, column-gutter: 5mm, row-gutter: 4mm, align: top, ..doc.panels.map(render-panel)))
#block(above: 3mm, grid(
  columns: (1fr, auto, auto), column-gutter: 9mm, align: horizon,
  render-inline-legend(doc.legend), render-scale-bar(doc.scale_bar), render-north-arrow(doc.north_angle, 9mm),
))
#text(size: 6pt, fill: muted, doc.footer + font-notice)
