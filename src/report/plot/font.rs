//! The font of the plots, DejaVu Sans, and the widths of text in it. A PDF embeds this font. An SVG
//! uses the browser's font, but few fonts are wider, so the same widths serve to lay out both.

use std::sync::LazyLock;

use ttf_parser::Face;

/// The size of all text in a plot, in the units of the canvas.
pub const FONT_SIZE: f64 = 12.0;

pub static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the font is well-formed"));

/// A glyph's number and its width in ems.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub id: u16,
    pub advance: f64,
}

pub fn glyph(character: char) -> Option<Glyph> {
    let id = FACE.glyph_index(character)?;
    let advance = f64::from(FACE.glyph_hor_advance(id)?) / f64::from(FACE.units_per_em());
    Some(Glyph { id: id.0, advance })
}

/// The width of `text` on the canvas. A character that the font lacks is mostly Chinese, Japanese
/// or a pictogram, and counts as one em.
pub fn text_width(text: &str) -> f64 {
    FONT_SIZE
        * text
            .chars()
            .map(|character| glyph(character).map_or(1.0, |glyph| glyph.advance))
            .sum::<f64>()
}
