// The template of A4 documents: reports and site sheets. `render-block` lists the kinds of block.

#import "common.typ": *
#show: apply-base-style

#set text(size: 10.5pt)
#set par(spacing: 1em)
#set page(paper: "a4", margin: (x: 18mm, top: 16mm, bottom: 22mm), footer: context {
  set text(size: 8pt, fill: muted)
  grid(columns: (1fr, auto), gutter: 1em, doc.footer + font-notice, if doc.has_page_numbers { counter(page).display("1 / 1", both: true) })
})
#show heading: set text(fill: accent)
#show heading.where(level: 1): set text(size: 1.1em)
#show heading.where(level: 2): set text(size: 0.9em)

#let render-map(it) = block(breakable: false, width: 100%, {
  align(center, pad(x: 4mm, y: 4mm, render-map-frame(it.map)))
  set text(size: 8pt)
  block(above: 1mm, inset: (x: 4mm), grid(
    columns: (1fr, auto, auto), column-gutter: 9mm, align: horizon,
    text(fill: muted, it.caption), render-scale-bar(it.scale_bar), render-north-arrow(it.north_angle, 8mm),
  ))
  if it.legend != () { block(above: 2.5mm, inset: (x: 4mm), text(size: 8.5pt, render-inline-legend(it.legend))) }
})

#let render-curve(it) = {
  let side = 52mm
  let to-position(x, y) = (x * side, (1 - y) * side)
  let ticks = (0, 0.25, 0.5, 0.75, 1)
  set text(size: 8pt, fill: muted)
  pad(left: 13mm, bottom: 10mm, top: 2mm, box(width: side, height: side, stroke: thin-stroke, {
    place(line(start: to-position(0, 0), end: to-position(1, 1), stroke: (paint: muted, thickness: 0.4pt, dash: "dashed")))
    place(curve(stroke: 1.2pt + accent, curve.move(to-position(0, 0)), ..it.points.map(point => curve.line(to-position(..point)))))
    for tick in ticks {
      place(dx: tick * side - 5mm, dy: side + 1.5mm, box(width: 10mm, align(center, str(tick))))
      place(dx: -11mm, dy: (1 - tick) * side - 1mm, box(width: 10mm, align(right, str(tick))))
    }
    place(dy: side + 6mm, box(width: side, align(center, it.x_label)))
    place(dx: -12mm, rotate(-90deg, reflow: true, box(width: side, align(center, it.y_label))))
  }))
}

#let render-table(it) = {
  set text(size: 0.9em, number-width: "tabular")
  let column-count = it.columns.len()
  block(breakable: it.rows.len() > 8, table(
    columns: range(column-count).map(column => if column == it.text_columns.last() { 1fr } else { auto }),
    align: (column, _) => if column in it.text_columns { left } else { right },
    stroke: (bottom: thin-stroke, rest: none),
    inset: (x: 4pt, y: 3pt),
    table.header(..it.columns.map(name => text(fill: muted, weight: "bold", name))),
    ..it.rows.enumerate().map(((row, cells)) => cells.enumerate().map(((column, cell)) => {
      if column == 0 and row < it.colors.len() { render-swatch(it.colors.at(row)) + h(0.4em) + cell } else { [#cell] }
    })).flatten(),
  ))
}

#let render-block(it) = {
  if it.kind == "title" {
    block(below: 0.7em, text(size: 1.8em, weight: "bold", it.text))
    block(below: 1.2em, text(fill: muted, it.subtitle))
  } else if it.kind == "heading" {
    heading(level: it.level, it.text)
  } else if it.kind == "paragraph" {
    block(sticky: it.is_sticky, par(if it.small { text(size: 0.88em, fill: muted, it.text) } else { it.text }))
  } else if it.kind == "bullets" {
    list(..it.items)
  } else if it.kind == "definitions" {
    let cells = it.pairs.map(((name, value)) => (text(fill: muted, name), [#value]))
    grid(columns: (11.5em, 1fr), column-gutter: 0.8em, row-gutter: 0.55em, ..cells.flatten())
  } else if it.kind == "verdict" {
    block(width: 100%, inset: (x: 12pt, y: 9pt), fill: rgb("#f3f5f3"), stroke: (left: 7pt + rgb(it.color)), {
      par(text(size: 1.5em, weight: "bold", it.text))
      par(text(size: 1.1em, it.action))
      if it.cause != none { par(it.cause) }
    })
  } else if it.kind == "page" {
    // The content is scaled down in steps of 5% until it fits on one page.
    let body = it.blocks.map(render-block).join()
    layout(available => {
      let factor = 1
      while factor > 0.3 and measure(block(width: available.width / factor, body)).height * factor > available.height { factor -= 0.05 }
      scale(factor * 100%, origin: top + left, reflow: true, block(width: available.width / factor, body))
    })
    pagebreak(weak: true)
  } else if it.kind == "columns" {
    let render-column(blocks) = blocks.map(render-block).join()
    grid(columns: (it.left_fraction * 1fr, (1 - it.left_fraction) * 1fr), gutter: 7mm, render-column(it.left), render-column(it.right))
  } else {
    (map: render-map, curve: render-curve, table: render-table).at(it.kind)(it)
  }
}

#doc.blocks.map(render-block).join()
