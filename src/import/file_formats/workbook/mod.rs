//! Converts one sheet of a workbook (xlsx, xls, xlsb or ods) to a table of CSV text. The calamine
//! crate reads the cells, and `lines` writes them as text.

mod lines;

use std::io::Cursor;

use calamine::{Data, DataRef, Dimensions, Error, Reader, SheetType, SheetVisible, Sheets};

use self::lines::SheetText;
use super::{FileTable, find_header};
use crate::error::suggest;
use crate::import::ImportOptions;
use crate::sorting::StableSort;
use crate::text::{Sheet, SheetHeader, listed, shell_word};

pub type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// Opens a workbook, or returns `None` if the bytes are not one.
pub fn open(bytes: &[u8]) -> Option<Workbook<'_>> {
    calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok()
}

/// Reads the sheet that `--sheet` names, or else the first visible one with numbers.
pub fn read<'a>(
    name: &'a str,
    mut workbook: Workbook<'_>,
    options: &ImportOptions,
) -> Result<FileTable<'a>, String> {
    let damaged = |error: Error| {
        format!("{name} cannot be read as a workbook ({error}); save it again, or as CSV")
    };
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
    let lines = read_sheet(&mut workbook, title).map_err(damaged)?;
    if let Some((row, column)) = lines.uncalculated_formula() {
        return Err(format!(
            "{name}, sheet {title}, row {}, column {}: the formulas were never calculated, so the \
             file has no values for them; open it in Excel or LibreOffice, recalculate it and \
             save it. If they are all 0 indeed, save it as CSV",
            row + 1,
            column + 1
        ));
    }
    let text = lines.finish();
    let mut header = find_header(name, &text, options).map_err(|why| {
        format!("{why}{}", remark.as_ref().map_or(String::new(), |r| format!("; {r}")))
    })?;
    // A remark beside the table makes rows wider than the header. The last row is padded to the
    // widest one, so it gives the width.
    let width = SheetHeader::at_start(text.rsplit('\n').next().unwrap_or_default()).titles.len();
    header.titles.resize(width.max(header.titles.len()), String::new());
    let header_line = header.skipped_lines + 1;
    let sheet = Sheet::new(name, text.into(), header).with_places("row", header_line);
    Ok(FileTable { sheet, format: Some(format!("sheet {title}")), remark })
}

/// A cell of a sheet, from a workbook of any format.
pub struct WorkbookCell<'a> {
    /// The row and the column, counted from 0.
    position: (u32, u32),
    value: DataRef<'a>,
    has_formula: bool,
}

/// Visits the cells of a sheet in order, for as long as `visit` returns true.
fn for_each_cell(
    workbook: &mut Workbook<'_>,
    title: &str,
    mut visit: impl FnMut(WorkbookCell<'_>) -> Result<bool, Error>,
) -> Result<(), Error> {
    // An xlsx file is read cell by cell, since one distant cell would make a whole grid huge.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = workbook.worksheet_cells_reader(title)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let has_formula = cell.formula.is_some();
            if !visit(WorkbookCell { position: cell.pos, value: cell.value, has_formula })? {
                break;
            }
        }
        return Ok(());
    }
    let (values, formulas) = (workbook.worksheet_range(title)?, workbook.worksheet_formula(title)?);
    let (top, left) = values.start().unwrap_or_default();
    for (row, column, value) in values.cells() {
        let position = (top + row as u32, left + column as u32);
        let has_formula = formulas.get_value(position).is_some_and(|text| !text.is_empty());
        if !visit(WorkbookCell { position, value: borrowed(value), has_formula })? {
            break;
        }
    }
    Ok(())
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) => DataRef::SharedString(text),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

/// Returns the names of the visible sheets that are not empty. Sheets with numbers come first, as
/// one without numbers is likely a cover or notes.
fn filled_sheets(workbook: &mut Workbook<'_>) -> Result<Vec<String>, Error> {
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let mut filled = Vec::new();
    for title in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let (mut is_filled, mut has_numbers) = (false, false);
        for_each_cell(workbook, &title, |cell| {
            is_filled |= cell.value != DataRef::Empty;
            has_numbers = matches!(cell.value, DataRef::Float(_) | DataRef::Int(_));
            Ok(!has_numbers)
        })?;
        filled.extend(is_filled.then_some((has_numbers, title)));
    }
    filled.stable_sort_by_key(|(has_numbers, _)| !has_numbers);
    Ok(filled.into_iter().map(|(_, title)| title).collect())
}

fn read_sheet(workbook: &mut Workbook<'_>, title: &str) -> Result<SheetText, Error> {
    let read_cells = |workbook: &mut Workbook<'_>, merged: &[Dimensions]| {
        let mut lines = SheetText::with_merged(merged);
        for_each_cell(workbook, title, |cell| lines.push(&cell).map(|()| true))?;
        Ok(lines)
    };
    let lines: SheetText = read_cells(workbook, &[])?;
    // Merged cells take a second pass. They always leave gaps, so a sheet without gaps needs none.
    let merged = match workbook {
        Sheets::Xlsx(xlsx) if lines.has_gaps => xlsx.merge_cells_by_sheet_name(title)?,
        Sheets::Xls(xls) if lines.has_gaps => xls.merge_cells_by_sheet_name(title)?,
        _ => Vec::new(),
    };
    if merged.is_empty() { Ok(lines) } else { read_cells(workbook, &merged) }
}
