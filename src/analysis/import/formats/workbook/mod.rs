//! Excel workbooks.

mod lines;
mod plain;

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use self::lines::Lines;
use super::{Table, find_header};
use crate::analysis::import::Options;
use crate::error::suggest;
use crate::text::{Header, Sheet, listed, shell_word};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") && memchr::memmem::rfind(bytes, b"xl/workbook.xml").is_some()
}

pub fn read<'a>(name: &'a str, bytes: &[u8], options: &Options) -> Result<Table<'a>, String> {
    let damaged = |error: XlsxError| {
        format!("{name} cannot be read as a workbook ({error}); save it again, or as CSV")
    };
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let titles = match &options.sheet {
        Some(title) if workbook.sheet_names().contains(title) => vec![title.clone()],
        Some(title) => {
            let advice = suggest(title, &workbook.sheet_names());
            return Err(format!("{name} has no sheet `{title}`; {advice}"));
        }
        None => filled_sheets(&mut workbook).map_err(damaged)?,
    };
    let Some((title, others)) = titles.split_first() else {
        return Err(format!("{name} has no sheet with anything on it; add the results"));
    };
    let remark = (!others.is_empty()).then(|| {
        let flag = |title: &String| format!("--sheet {}", shell_word(title));
        let flags: Vec<String> = others.iter().take(10).map(flag).collect();
        format!("only the sheet `{title}` is read; for another, give {}.", listed(&flags, "or"))
    });
    let text =
        plain::as_csv(bytes).map_or_else(|| as_csv(&mut workbook, title), Ok).map_err(damaged)?;
    let mut header = find_header(name, &text, options).map_err(|why| {
        format!("{why}{}", remark.as_ref().map_or(String::new(), |r| format!("; {r}")))
    })?;
    // The last row is as wide as any, and a remark may stand beside the table.
    let width = Header::at_start(text.rsplit('\n').next().unwrap_or_default()).titles.len();
    header.titles.resize(width.max(header.titles.len()), String::new());
    let header_line = header.skipped_lines + 1;
    let sheet = Sheet::new(name, text.into(), header).with_places("row", header_line);
    Ok(Table { sheet, format: Some(format!("sheet {title}")), remark })
}

/// Those with numbers come first, as any other is likely a cover or notes.
fn filled_sheets(workbook: &mut Workbook<'_>) -> Result<Vec<String>, XlsxError> {
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let mut filled = Vec::new();
    for title in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let mut cells = match workbook.worksheet_cells_reader(&title) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            cells => cells?,
        };
        let mut is_filled = false;
        let mut has_numbers = false;
        while !has_numbers && let Some(cell) = cells.next_cell()? {
            is_filled |= *cell.get_value() != DataRef::Empty;
            has_numbers = matches!(cell.get_value(), DataRef::Float(_) | DataRef::Int(_));
        }
        filled.extend(is_filled.then(|| (has_numbers, title.clone())));
    }
    filled.sort_by_key(|(has_numbers, _)| !has_numbers);
    Ok(filled.into_iter().map(|(_, title)| title).collect())
}

fn as_csv(workbook: &mut Workbook<'_>, title: &str) -> Result<String, XlsxError> {
    let lines = read_cells(workbook, title, Lines::default())?;
    // Looking for merged cells takes a second pass, and each leaves a gap.
    let merged =
        if lines.has_gaps { workbook.merge_cells_by_sheet_name(title)? } else { Vec::new() };
    match merged.is_empty() {
        true => Ok(lines.finish()),
        false => Ok(read_cells(workbook, title, Lines::with_merged(&merged))?.finish()),
    }
}

fn read_cells(
    workbook: &mut Workbook<'_>,
    title: &str,
    mut lines: Lines,
) -> Result<Lines, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(title)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        lines.push(row, column, cell.get_value())?;
    }
    Ok(lines)
}
