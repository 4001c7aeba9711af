// The legend of a publication's tiles, as an image for a GIS's list of layers. At 300 pixels per inch, its text is
// 15 pixels high.

#import "common.typ": *
#show: apply-base-style

#set page(width: auto, height: auto, margin: 0.8pt)
#set text(size: 3.6pt)

#grid(columns: 2, gutter: 0.4em, align: horizon, ..doc.entries.map(entry => (
  box(width: 1.3em, height: 1em, fill: rgb(entry.color), stroke: 0.2pt + muted), entry.text,
)).flatten())
