//! DejaVu Sans, in which a PDF is set. Few fonts are wider, so it measures the page's text too.

use std::sync::LazyLock;

use ttf_parser::Face;

use super::canvas::FONT_SIZE;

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

/// What the font lacks is mostly Chinese, Japanese or a pictogram, and one em wide.
pub fn text_width(text: &str) -> f64 {
    FONT_SIZE * text.chars().map(|own| glyph(own).map_or(1.0, |own| own.advance)).sum::<f64>()
}
