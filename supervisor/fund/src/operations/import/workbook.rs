//! The visible sheets of an `.xlsx` workbook, as records.

use std::fmt::Display;
use std::io::{self, Read, Seek};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use rust_decimal::Decimal;

use super::file::{MOST_COLUMNS, Visitor};
use super::record::{Place, Record};
use super::refusal::{Importing, Reading, Refusal};

/// Unpacked. Sheets are read a cell at a time, and the other parts, such as the shared strings, whole.
const SHEET_BYTES: u64 = 512 << 20;
const OTHER_BYTES: u64 = 32 << 20;
/// For one row's text.
const ROW_BYTES: usize = 1 << 20;

/// Each sheet begins with a record that holds its name.
pub(super) fn each_record(mut bytes: impl Read + Seek, visit: Visitor) -> Importing<()> {
    check_unpacked_size(&mut bytes)?;
    let mut workbook = Xlsx::new(bytes).map_err(damaged)?;

    for (sheet, about) in (1..).zip(workbook.sheets_metadata().to_vec()) {
        if about.typ != SheetType::WorkSheet || about.visible != SheetVisible::Visible {
            continue;
        }
        let mut cells = workbook.worksheet_cells_reader(&about.name).map_err(damaged)?;
        let (mut row, mut texts, mut row_bytes, mut last_filled) = (0, vec![about.name.clone()], 0, 0);
        loop {
            let cell = cells.next_cell().map_err(damaged)?;
            let next_row = cell.as_ref().map(|cell| u64::from(cell.get_position().0) + 1);
            if next_row != Some(row) {
                let mut record = Record::new(Place::Row { sheet, row }, texts.drain(..));
                if record.width() > 0 || record.opens_sheet() {
                    record.follows_gap = row > std::mem::replace(&mut last_filled, row) + 1;
                    if visit(record)?.is_break() {
                        return Ok(());
                    }
                }
                row_bytes = 0;
            }

            let Some((cell, next_row)) = cell.zip(next_row) else { break };
            let (column, text) = (cell.get_position().1 as usize, text_of(cell.get_value()));
            row = next_row;
            row_bytes += text.len();
            if column >= MOST_COLUMNS || row_bytes > ROW_BYTES {
                return Err(Refusal::new("it is longer than 1 MiB").at(Place::Row { sheet, row }).into());
            }
            texts.resize(texts.len().max(column + 1), String::new());
            texts[column] = text;
        }
    }
    Ok(())
}

/// A small archive can unpack to any size, whatever it says of itself, so each part is unpacked once to see.
fn check_unpacked_size(bytes: impl Read + Seek) -> Reading<()> {
    let mut archive = zip::ZipArchive::new(bytes).map_err(damaged)?;
    let (mut sheets_left, mut others_left) = (SHEET_BYTES, OTHER_BYTES);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/");
        let left = if is_sheet { &mut sheets_left } else { &mut others_left };
        let size = io::copy(&mut part.take(*left + 1), &mut io::sink()).map_err(damaged)?;
        *left = left.checked_sub(size).ok_or_else(|| Refusal::new("it unpacks to too much; save it as CSV"))?;
    }
    Ok(())
}

fn damaged(cause: impl Display) -> Refusal {
    Refusal::new(format!("it is a spreadsheet's own file, and cannot be read as .xlsx ({cause}); save it as CSV"))
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => without_a_mark(*number),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if (1.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}")
        }
        DataRef::DateTime(time) => without_a_mark(time.as_f64()),
    }
}

/// 12.5 as `125e-1`, which reads the same under either decimal mark: the sheet's text cells may use a comma.
fn without_a_mark(number: f64) -> String {
    // A spreadsheet keeps 15 digits, and what follows is a float's noise.
    match Decimal::from_scientific(&format!("{number:.14e}")).map(|exact| exact.round_dp(18).normalize()) {
        Ok(exact) if exact.scale() > 0 => format!("{}e-{}", exact.mantissa(), exact.scale()),
        Ok(exact) => exact.to_string(),
        Err(_) => format!("{number:e}"),
    }
}
