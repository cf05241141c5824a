//! A heat map: a grid of coloured tiles with text. It shows a metric by two parameters, and the
//! matrix of verdicts. If the columns do not fit side by side, they continue in further *bands*
//! below.

use std::ops::Range;

use super::Plot;
use super::canvas::{Anchor, Canvas, CanvasShape, Colour, FAINT, INK, Medium};
use super::text::{WrappedLabel, fitted, room, widest};
use crate::text::CsvLine;

const WIDEST_TILE: f64 = 130.0;
/// The name of a column is wrapped, but to no less than this.
const NARROWEST_NAME: f64 = 64.0;
/// The space beside the text in a tile.
const PADDING: f64 = 5.0;
/// The space to the right of all tiles.
const MARGIN: f64 = 4.0;
/// The most rows, over all bands, that fit on a page of a paper.
const MOST_PRINTED_ROWS: usize = 42;

pub struct Tile {
    pub text: String,
    pub colour: Colour,
    /// The tooltip.
    pub tip: String,
}

#[derive(Clone, Copy)]
pub enum Hue {
    Blue,
    Vermilion,
}

/// A colour from pale to deep for `share` in `0..=1`. Lightness alone carries the value, and dark
/// text stays readable on all of it.
pub fn shade(share: f64, hue: Hue) -> Colour {
    let (pale, deep) = match hue {
        Hue::Blue => ([240, 247, 252], [66, 153, 214]),
        Hue::Vermilion => ([254, 236, 214], [226, 104, 34]),
    };
    Colour(std::array::from_fn(|index| {
        (f64::from(pale[index]) + share.clamp(0.0, 1.0) * f64::from(deep[index] - pale[index]))
            as u8
    }))
}

pub struct HeatMap {
    /// The titles of the rows and of the columns.
    pub axes: [String; 2],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// The tiles by row and then by column. `None` leaves a gap.
    pub tiles: Vec<Vec<Option<Tile>>>,
}

/// The wrapped labels and the sizes that all bands of a heat map share.
#[derive(Clone)]
struct HeatMapLayout {
    row_title: WrappedLabel,
    rows: Vec<WrappedLabel>,
    columns: Vec<WrappedLabel>,
    /// The x at which the tiles begin.
    left: f64,
    /// The width of a tile.
    width: f64,
    /// The height of a tile whose row has a label of one line.
    height: f64,
}

impl HeatMap {
    fn layout(&self, medium: Medium) -> HeatMapLayout {
        let row_label_width = 0.45 * medium.width();
        let row_title = WrappedLabel::within(&self.axes[0], row_label_width);
        let rows: Vec<WrappedLabel> =
            self.rows.iter().map(|name| WrappedLabel::within(name, row_label_width)).collect();
        let left = widest(rows.iter().chain([&row_title])) + 12.0;
        let texts = self.tiles.iter().flatten().flatten().map(|tile| tile.text.as_str());
        let texts_width = room(texts, WIDEST_TILE);
        // This is the room for text in a tile if all columns stand in one band.
        let even_share = (medium.width() - left - MARGIN) / self.columns.len() as f64 - PADDING;
        let name_room = even_share.clamp(NARROWEST_NAME, WIDEST_TILE).max(texts_width);
        let columns: Vec<_> =
            self.columns.iter().map(|name| WrappedLabel::within(name, name_room)).collect();
        let least_width = widest(&columns).max(texts_width) + PADDING;
        // A tile is as wide as its texts need, and a little wider if there is room.
        let width = (even_share + PADDING).clamp(least_width, (least_width + 8.0).max(20.0));
        let height = if width > 40.0 && medium == Medium::Page { 28.0 } else { 21.0 };
        HeatMapLayout { row_title, rows, columns, left, width, height }
    }

    /// Draws the columns of `band` at the bottom of the canvas, and makes the canvas that much
    /// taller.
    fn draw_band(&self, canvas: &mut Canvas, layout: &HeatMapLayout, band: Range<usize>) {
        let HeatMapLayout { row_title, rows, columns, left, width, height } = layout;
        let names = &columns[band.clone()];
        let extra_height =
            names.iter().chain([row_title]).map(WrappedLabel::extra_height).fold(0.0, f64::max);
        let y = canvas.height + 10.0 + extra_height / 2.0;
        canvas.lines((left - 8.0, y), Anchor::End, FAINT, row_title);
        for (column, name) in names.iter().enumerate() {
            canvas.lines((left + width * (column as f64 + 0.5), y), Anchor::Middle, INK, name);
        }
        canvas.height += 22.0 + extra_height;
        for (name, tiles) in rows.iter().zip(&self.tiles) {
            let (top, height) = (canvas.height, height + name.extra_height());
            canvas.lines((left - 8.0, top + height / 2.0), Anchor::End, INK, name);
            for (column, tile) in tiles[band.clone()].iter().enumerate() {
                let Some(Tile { text, colour, tip }) = tile else { continue };
                let (corner, size) =
                    ((left + width * column as f64, top), (width - 1.0, height - 1.0));
                canvas.shapes.push(CanvasShape::Tile {
                    corner,
                    size,
                    colour: *colour,
                    tip: tip.clone(),
                });
                let centre = (corner.0 + width / 2.0, top + height / 2.0);
                canvas.label(centre, Anchor::Middle, INK, &fitted(text, WIDEST_TILE));
            }
            canvas.height += height;
        }
        canvas.height += 6.0;
    }

    /// Draws the tiles without text and in a single band, naming as many columns as there is room
    /// for.
    fn draw_colours_only(&self, layout: &HeatMapLayout, medium: Medium) -> Canvas {
        let stride = ((widest(&layout.columns) + PADDING) / layout.width).ceil().max(1.0) as usize;
        let name = |(column, name): (usize, &String)| {
            let is_named = column % stride == stride / 2;
            WrappedLabel::within(if is_named { name } else { "" }, NARROWEST_NAME)
        };
        let blank = |tile: &Option<Tile>| {
            tile.as_ref().map(|tile| Tile { text: String::new(), tip: String::new(), ..*tile })
        };
        let tiles = self.tiles.iter().map(|row| row.iter().map(blank).collect()).collect();
        let bare = Self { axes: self.axes.clone(), rows: Vec::new(), columns: Vec::new(), tiles };
        let columns = self.columns.iter().enumerate().map(name).collect();
        let mut canvas = Canvas { width: medium.width(), height: 22.0, shapes: Vec::new() };
        let title = fitted(&self.axes[1], medium.width() - layout.left);
        canvas.label((layout.left, 12.0), Anchor::Start, FAINT, &title);
        bare.draw_band(
            &mut canvas,
            &HeatMapLayout { columns, ..layout.clone() },
            0..self.columns.len(),
        );
        canvas
    }
}

impl Plot for HeatMap {
    /// Draws the map in as many bands as its columns need.
    fn draw(&self, medium: Medium) -> Canvas {
        let mut layout = self.layout(medium);
        let (count, free) = (self.columns.len(), medium.width() - layout.left - MARGIN);
        // The small addend keeps a rounding error from losing a column that just fits. The columns
        // are then spread evenly over the bands.
        let bands = count.div_ceil(((free / layout.width + 1e-6) as usize).max(1)).max(1);
        let in_band = count.div_ceil(bands).max(1);
        // A figure in a paper cannot run over several pages. The headings and the gap of a band
        // count as two rows.
        if medium == Medium::Column && bands * (self.rows.len() + 2) > MOST_PRINTED_ROWS {
            layout.width = free / count as f64;
            return self.draw_colours_only(&layout, medium);
        }
        let title = WrappedLabel::within(&self.axes[1], free);
        let mut canvas = Canvas::default();
        canvas.lines(
            (layout.left, 12.0 + title.extra_height() / 2.0),
            Anchor::Start,
            FAINT,
            &title,
        );
        canvas.height = 22.0 + title.extra_height();
        canvas.width = match medium {
            Medium::Column => medium.width(),
            _ => layout.left + (layout.width * in_band as f64).max(title.width()) + MARGIN,
        };
        for first in (0..count).step_by(in_band) {
            self.draw_band(&mut canvas, &layout, first..count.min(first + in_band));
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header([&self.axes[0], &self.axes[1], "value"]);
        for (row, tiles) in self.rows.iter().zip(&self.tiles) {
            for (column, tile) in self.columns.iter().zip(tiles) {
                out.text(row).text(column).text(tile.as_ref().map_or("", |tile| &tile.text)).end();
            }
        }
        out
    }
}
